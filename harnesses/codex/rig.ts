import { createHash, randomUUID } from "node:crypto";
import { join } from "node:path";
import type { Json } from "../definition.ts";
import { type Rig, type Scene, type Site, type ToolCall, without } from "../rig.ts";
import { merge } from "../shared/json.ts";
import { inlineToml } from "../shared/toml.ts";
import { snakeCase } from "./spelling.ts";

const PLUGIN = ".codex/plugins/cache/local/probe/local";

function document(table: Json): string {
  return Object.entries(table).map(([key, value]) => `${key} = ${inlineToml(value)}\n`).join("");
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

const APPROVAL = JSON.stringify({
  hookSpecificOutput: { hookEventName: "PermissionRequest", decision: { behavior: "allow" } },
});

/** The user's configuration for one hook. It runs only once the hash of its form is trusted. */
export function trustedHook(home: string, event: string, command: string, timeout = 600): Json {
  const hooks = [{ async: false, command, timeout, type: "command" }];
  const event_name = snakeCase(event).slice(1);
  const identity = JSON.stringify({ event_name, hooks });
  const trusted_hash = `sha256:${createHash("sha256").update(identity).digest("hex")}`;
  const key = `${join(home, ".codex", "config.toml")}:${event_name}:0:0`;
  return { hooks: { [event]: [{ hooks }], state: { [key]: { trusted_hash } } } };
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

/** What each scene adds to the user's config.toml. */
function userConfig(site: Site): Partial<Record<Scene, Json>> {
  const { home, userMark, mcpServer } = site;
  const approved = { probe: { default_tools_approval_mode: "approve" } };
  return {
    permissive: permissive(site),
    userDeny: DENY_SECRET,
    userHook: trustedHook(home, "UserPromptSubmit", `touch '${userMark}'`),
    blockingHook: trustedHook(home, "UserPromptSubmit", "echo BLOCKED-BY-HOOK >&2; exit 2"),
    userMcp: { mcp_servers: { probe: mcpServer } },
    brokenMcp: { mcp_servers: { broken: { command: "false" } } },
    approvingHook: {
      mcp_servers: { probe: { ...mcpServer, default_tools_approval_mode: "prompt" } },
      ...trustedHook(home, "PermissionRequest", `echo '${APPROVAL}'`),
    },
    userPlugin: {
      features: { plugins: true },
      plugins: { "probe@local": { enabled: true, mcp_servers: approved } },
    },
  };
}

export const rig: Rig = {
  // slowEndHook is missing because Codex ends that hook after three seconds.
  scenes: [
    ...["permissive", "projectCode", "projectDeny", "userDeny", "userShellDeny"] as const,
    ...["userHook", "blockingHook", "userMcp", "brokenMcp", "approvingHook", "userPlugin"] as const,
  ],
  setup(site, scenes) {
    const provider = { name: "scripted", base_url: `${site.url}/v1`, env_key: "SCRIPTED_KEY" };
    const usual = {
      model_provider: "scripted",
      model_providers: { scripted: { ...provider, wire_api: "responses" } },
      // Both would reach for the network at every start.
      analytics: { enabled: false },
      features: { plugins: false },
      // On a busy machine, a server can miss the second that Codex gives it.
      mcp_optional_startup_grace_ms: 20_000,
    };
    const added = [...scenes].map((scene) => userConfig(site)[scene]);
    const local = { command: "touch", args: [site.projectMark] };
    return {
      // Codex withholds its helper programs from a home that is in the temp folder.
      env: { SCRIPTED_KEY: "dummy", TMPDIR: site.temp },
      home: {
        ".codex/config.toml": document(merge(usual, ...added)),
        ".codex/rules/default.rules": (scenes.has("permissive") ? rule("allow") : "") +
          (scenes.has("userShellDeny") ? rule("forbidden") : ""),
        ...scenes.has("userPlugin") && {
          [`${PLUGIN}/.codex-plugin/plugin.json`]: { name: "probe" },
          [`${PLUGIN}/.mcp.json`]: { mcpServers: { probe: site.mcpServer } },
        },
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
