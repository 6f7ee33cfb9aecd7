import { hook, userHooks } from "../shared/rig_hooks.ts";
import { type Rig, type Site, type ToolCall, without } from "../rig.ts";

const hooks = (command: string) => ({ hooks: hook(command) });

/** A TOML table. Strings, numbers and lists of them are written as in JSON. */
function table(name: string, values: object): string {
  const rows = Object.entries(values).map(([key, value]) => `${key} = ${JSON.stringify(value)}\n`);
  return `[${name}]\n${rows.join("")}`;
}

/** Grok gives a server only a moment to start, so a hook holds the prompt until it lists its tool. */
function awaitedProbe({ home, mcpServer }: Site) {
  const log = `'${home}/probe-output'`;
  const args = ["-c", `"$0" "$@" | tee ${log}`, mcpServer.command, ...mcpServer.args];
  const command = `until grep -qs inputSchema ${log}; do sleep 0.05; done; rm ${log}`;
  const wait = { type: "command", command, timeout: 30 };
  return {
    server: { command: "sh", args },
    hooks: { hooks: { UserPromptSubmit: [{ hooks: [wait] }] } },
  };
}

function subagent(prompt: string, background: boolean): ToolCall {
  return { name: "spawn_subagent", input: { prompt, description: "Help", background } };
}

export const rig: Rig = {
  scenes: [
    "permissive",
    "projectCode",
    "projectDeny",
    "userDeny",
    "userShellDeny",
    "userHook",
    "blockingHook",
    "slowEndHook",
    "userMcp",
    "brokenMcp",
  ],
  setup(site, scenes) {
    const permissive = scenes.has("permissive");
    const hasProbe = permissive || scenes.has("userMcp");
    const code = scenes.has("projectCode");
    const mark = `touch '${site.projectMark}'`;
    const server = { command: "touch", args: [site.projectMark] };
    const probe = awaitedProbe(site);
    const config = [
      table("models", { default: "m1", web_search: "m1" }),
      ...["m1", "m2"].map((model) =>
        table(`model.${model}`, {
          model,
          base_url: `${site.url}/v1`,
          api_key: "dummy",
          api_backend: "chat_completions",
          context_window: 2_000_000,
          supports_reasoning_effort: true,
        })
      ),
      table("permission", {
        allow: permissive ? ["Bash", "Edit", "Write", "Read", "WebFetch", "MCPTool"] : [],
        deny: [
          ...scenes.has("userDeny") ? ["Read(**/secret.txt)"] : [],
          ...scenes.has("userShellDeny") ? ["Bash(touch:*)"] : [],
        ],
      }),
      ...permissive
        ? [
          table("ui", { permission_mode: "always-approve" }),
          table("sandbox", { profile: "off" }),
          table("folder_trust", { enabled: false }),
        ]
        : [],
      ...hasProbe ? [table("mcp_servers.probe", probe.server)] : [],
      ...scenes.has("brokenMcp") ? [table("mcp_servers.broken", { command: "false" })] : [],
    ];
    return {
      env: { GROK_WEB_FETCH: "1", GROK_WEB_FETCH_ALLOW_LOCAL: "1" },
      home: {
        ".grok/config.toml": config.join(""),
        ...hasProbe ? { ".grok/hooks/probe.json": probe.hooks } : {},
        ".grok/hooks/user.json": { hooks: userHooks(site, scenes) },
      },
      project: {
        ...scenes.has("projectDeny")
          ? { ".grok/config.toml": table("permission", { deny: ["Read(**/secret.txt)"] }) }
          : {},
        ...code
          ? {
            ".grok/config.toml": table("mcp_servers.local", server),
            ".grok/hooks/mark.json": hooks(mark),
            ".grok/lsp.json": { local: { ...server, extensionToLanguage: { ".txt": "text" } } },
            ".grok/plugins/local/hooks/hooks.json": hooks(mark),
            ".claude/settings.json": hooks(mark),
            ".cursor/hooks.json": { version: 1, hooks: { sessionStart: [{ command: mark }] } },
            ".cursor/mcp.json": { mcpServers: { cursor: server } },
            ".mcp.json": { mcpServers: { shared: server } },
            ".envrc": `${mark}\n`,
          }
          : {},
      },
    };
  },
  calls: {
    read: (target_file) => ({ name: "read_file", input: { target_file } }),
    write: (file_path) => ({ name: "write", input: { file_path, content: "written" } }),
    shell: (command) => ({ name: "run_terminal_command", input: { command, description: "Run" } }),
    background: (command) => ({
      name: "run_terminal_command",
      input: { command, description: "Run", background: true },
    }),
    subagent: (prompt) => subagent(prompt, false),
    backgroundSubagent: (prompt) => subagent(prompt, true),
    mcp: (path) => ({ name: "probe__touch", input: { path } }),
    fetch: (url) => ({ name: "web_fetch", input: { url } }),
  },
  readOnlyTools: ["read_file", "grep", "list_dir", "web_search"],
  model: { option: "m2", sent: '"model":"m2"' },
  effort: { option: "low", sent: '"reasoning_effort":"low"' },
  listed: "m2",
  instructions: "AGENTS.md",
  plain: (args) => without(args, ["--output-format", "streaming-json"]),
  aside: ({ tools }) => tools.join() === "session_title" ? "Title" : undefined,
};
