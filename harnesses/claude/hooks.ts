// The hooks that an agent is given. None runs until an MCP tool is called.
import type { Json } from "../definition.ts";
import { str } from "../shared/json.ts";

const MCP_TOOLS = "^mcp__.*";
const ALLOW = { hookSpecificOutput: { hookEventName: "PreToolUse", permissionDecision: "allow" } };

const DECLINED = "an MCP server's question was declined";
const NOTICE = new RegExp(`^PostToolUse\\w*:(\\S+) says: ${DECLINED}$`);
/** An empty folder, which stands from the question until its tool call ends. */
const MARK = '"${TMPDIR:-/tmp}/harnesses-asked-$CLAUDE_CODE_SESSION_ID"';

function hook(command: string, matcher?: string): Json[] {
  return [{ matcher, hooks: [{ type: "command", command }] }];
}

const say = (output: Json): string => `echo '${JSON.stringify(output).replaceAll("'", "'\\''")}'`;

/**
 * Approves MCP tools. An allow rule has to name its server, and those of plugins and accounts are
 * known only to the CLI. The user's deny and ask rules outrank a hook.
 */
export const ALLOW_MCP: Json = { PreToolUse: hook(say(ALLOW), MCP_TOOLS) };

const TELL = hook(
  `if rmdir ${MARK} 2>/dev/null; then ${say({ systemMessage: DECLINED })}; fi`,
  MCP_TOOLS,
);

/**
 * With stdin ended, the CLI turns a server's question down and prints nothing, not even for the
 * question's own hooks. So one of those leaves a mark, and a hook of the tool call tells of it.
 */
export const TELL_OF_QUESTIONS: Json = {
  ElicitationResult: hook(`grep -q '"action":"accept"' || mkdir -p ${MARK}`),
  PostToolUse: TELL,
  PostToolUseFailure: TELL,
};

/** The tool whose question was declined, if this event tells of one. */
export function askingTool({ subtype, content }: Json): string | undefined {
  return subtype === "informational" ? NOTICE.exec(str(content) ?? "")?.[1] : undefined;
}
