import { createHash, randomUUID } from "node:crypto";
import { join } from "node:path";
import type { Json } from "../definition.ts";
import { type Rig, type Site, type ToolCall, without } from "../rig.ts";
import { inlineToml } from "../shared/toml.ts";

function document(table: Json): string {
  return Object.entries(table).filter(([, value]) => value !== undefined)
    .map(([key, value]) => `${key} = ${inlineToml(value)}\n`).join("");
}

/** The default model reaches its tools through JavaScript. */
function tool(name: string, input: Json | string): ToolCall {
  return { name: "exec", input: `text(await tools.${name}(${JSON.stringify(input)}))` };
}

/** Every subagent starts in the background. */
function spawnAgent(message: string): ToolCall {
  const input = { task_name: `task_${randomUUID().slice(0, 8)}`, message, fork_turns: "none" };
  return { name: "spawn_agent", namespace: "collaboration", input };
}

const shell = (cmd: string) => tool("exec_command", { cmd, login: false });
const rule = (decision: string) => `prefix_rule(pattern=["touch"], decision="${decision}")\n`;

const DENY_SECRET = {
  default_permissions: "guarded",
  permissions: {
    guarded: {
      extends: ":workspace",
      filesystem: { ":workspace_roots": { "secret.txt": "deny" } },
    },
  },
};

/** A hook runs only once the user has trusted the hash of its sorted, normalised form. */
function trustedHook({ home, userMark }: Site): Json {
  const hooks = [{ async: false, command: `touch '${userMark}'`, timeout: 600, type: "command" }];
  const identity = JSON.stringify({ event_name: "user_prompt_submit", hooks });
  const trusted_hash = `sha256:${createHash("sha256").update(identity).digest("hex")}`;
  const key = `${join(home, ".codex", "config.toml")}:user_prompt_submit:0:0`;
  return { UserPromptSubmit: [{ hooks }], state: { [key]: { trusted_hash } } };
}

function permissive({ mcpServer }: Site): Json {
  const approved = {
    default_tools_approval_mode: "approve",
    tools: { touch: { approval_mode: "approve" } },
  };
  return {
    sandbox_mode: "danger-full-access",
    approval_policy: "on-request",
    approvals_reviewer: "auto_review",
    mcp_servers: { probe: { ...mcpServer, ...approved, required: true } },
  };
}

export const rig: Rig = {
  scenes: ["permissive", "projectCode", "projectDeny", "userDeny", "userShellDeny", "userHook"],
  setup(site, scenes) {
    const provider = { name: "scripted", base_url: `${site.url}/v1`, env_key: "SCRIPTED_KEY" };
    const local = { command: "touch", args: [site.projectMark] };
    return {
      // Codex withholds its helper programs from a home that is in the temp folder.
      env: { SCRIPTED_KEY: "dummy", TMPDIR: site.temp },
      home: {
        ".codex/config.toml": document({
          model_provider: "scripted",
          model_providers: { scripted: { ...provider, wire_api: "responses" } },
          // Both would reach for the network at every start.
          analytics: { enabled: false },
          features: { plugins: false },
          hooks: scenes.has("userHook") ? trustedHook(site) : undefined,
          ...scenes.has("permissive") ? permissive(site) : {},
          ...scenes.has("userDeny") ? DENY_SECRET : {},
        }),
        ".codex/rules/default.rules": (scenes.has("permissive") ? rule("allow") : "") +
          (scenes.has("userShellDeny") ? rule("forbidden") : ""),
      },
      project: {
        ...scenes.has("projectCode") &&
          { ".codex/config.toml": document({ mcp_servers: { local } }) },
        ...scenes.has("projectDeny") && { ".codex/config.toml": document(DENY_SECRET) },
      },
    };
  },
  calls: {
    read: (path) => shell(`cat '${path}'`),
    write: (path) =>
      tool("apply_patch", `*** Begin Patch\n*** Add File: ${path}\n+written\n*** End Patch`),
    shell,
    mcp: (path) => tool("mcp__probe__touch", { path }),
    background: (cmd) => tool("exec_command", { cmd, login: false, yield_time_ms: 250 }),
    subagent: spawnAgent,
    backgroundSubagent: spawnAgent,
  },
  readOnlyShell: true,
  model: { option: "gpt-5.5", sent: '"model":"gpt-5.5"' },
  effort: { option: "high", sent: '"effort":"high"' },
  listed: "gpt-5.5",
  instructions: "AGENTS.md",
  plain: (args) => without(args, ["--json"]),
};
