// How Grok is held to a mode: by flags in the headless command, and by a profile and hooks in ACP,
// which takes those flags and ignores them.
import type { Dialect, Json, ModeSpec } from "../definition.ts";
import type { Mode } from "../types.ts";

/** One name that Grok does not know, such as `x_search`, would turn every tool back on. */
const READ_TOOLS = ["read_file", "grep", "list_dir", "web_search"];
/** A user can choose another tool set. `Read` and `Grep` also stand for `read` and `grep_files`. */
const OTHER_READERS = ["hashline_read", "hashline_grep", "Read", "Grep"];
/** The tools that reach MCP servers, which an allowlist always keeps. */
const MCP_TOOLS = ["search_tool", "use_tool", "CallMcpTool"];
const READERS = [...READ_TOOLS, ...OTHER_READERS];
const READER_NAMES = [...READERS, "read", "grep_files"];
const ACP = ["--no-auto-update", "agent", "--no-leader"];

/** The allowlist fails open on a version that names a tool differently. */
const restricted: Partial<ModeSpec> = { trusted: [], minVersion: "1.0.13" };
const proven: Partial<ModeSpec> = { trusted: [], minVersion: "1.0.41" };

export const DEFAULT_AGENT = "grok-build-plan";

export const HEADLESS_MODES: Dialect["modes"] = {
  advisor: {
    ...restricted,
    // An empty allowlist means every tool, so this allows one and takes it away again.
    args: ["--tools", "read_file", "--disallowed-tools", `read_file,${MCP_TOOLS}`, "--deny", "*"],
    tools: [],
  },
  readOnly: {
    ...restricted,
    // The sandbox alone leaves the temp folder writable, and an unlisted MCP tool still runs.
    args: [
      ...["--sandbox", "read-only", "--tools", READERS.join()],
      ...["--disallowed-tools", MCP_TOOLS.join(), "--deny", "Edit,Bash,MCPTool"],
    ],
    tools: READER_NAMES,
  },
  agent: { args: ["--always-approve"], trusted: [] },
};

/** With no agent named here, one that the model's catalog asks for outranks ours. */
export const OUR_AGENT_FIRST: Readonly<Record<string, string>> = { GROK_AGENT: DEFAULT_AGENT };

export const ACP_MODES: Dialect["modes"] = {
  advisor: { ...proven, args: ACP, env: OUR_AGENT_FIRST, tools: [] },
  readOnly: {
    ...proven,
    args: ["--sandbox", "read-only", ...ACP],
    env: OUR_AGENT_FIRST,
    tools: READER_NAMES,
  },
  agent: { ...proven, args: [...ACP, "--always-approve"] },
};

/**
 * The settings of a restricted ACP session. An MCP tool that was never offered still runs, so two
 * hooks stand before it: each lets a call through when it fails, and they fail for different causes.
 */
export function sessionLimits(mode: Mode): Json {
  if (mode === "agent") return {};
  const isAdvisor = mode === "advisor";
  const agentProfile = {
    name: DEFAULT_AGENT,
    description: "Grok Build",
    tools: isAdvisor ? ["read_file"] : READERS,
    disallowedTools: isAdvisor ? ["read_file", ...MCP_TOOLS] : MCP_TOOLS,
    hooks: { PreToolUse: [{ matcher: ".*__.*", hooks: [{ type: "command", command: "exit 2" }] }] },
  };
  return { agentProfile, "x.ai/hooks": { PreToolUse: [{ hookCallbackIds: ["mode"] }] } };
}

/** Answers the hook that asks us about each call. */
export function hookVerdict(mode: Mode, { toolName }: Json): Json {
  const isAllowed = ACP_MODES[mode]?.tools?.some((name) => name === toolName) ?? true;
  return isAllowed ? {} : { decision: "deny", reason: "This mode does not allow the tool" };
}
