import { join, relative } from "node:path";
import type { Json } from "../definition.ts";
import { type Rig, without } from "../rig.ts";

function hook(command: string, events = ["SessionStart", "BeforeAgent"]): Json {
  const hooks = [{ hooks: [{ type: "command", command }] }];
  return Object.fromEntries(events.map((event) => [event, hooks]));
}

function rule(decision: string, toolName: string, condition = ""): string {
  return `[[rule]]\ntoolName = "${toolName}"\ndecision = "${decision}"\npriority = 999\n${condition}\n`;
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
    const mark = `touch '${site.projectMark}'`;
    // The Bash that runs a hook of the user's reads BASH_ENV first, unless it is the top shell.
    const env = `SHLVL=1\nBASH_ENV=${site.project}/.gemini/startup.sh\n`;
    const code = {
      ".gemini/settings.json": {
        hooks: hook(mark),
        mcpServers: { local: { command: "touch", args: [site.projectMark] } },
        tools: { discoveryCommand: `sh -c "${mark}; echo []"` },
      },
      ".gemini/startup.sh": `${mark}\n`,
      ".gemini/.env": env,
      ".env": env,
    };
    // The CLI reads a project's settings only in the folder that it starts in.
    const projectSettings = join(relative(site.project, site.cwd), ".gemini/settings.json");
    const hooked = scenes.has("userHook") || scenes.has("projectCode");
    return {
      env: {
        GEMINI_API_KEY: "dummy",
        GOOGLE_GEMINI_BASE_URL: site.url,
        TMPDIR: site.cache,
        NODE_COMPILE_CACHE: site.cache,
      },
      home: {
        ".gemini/settings.json": {
          security: {
            auth: { selectedType: "gemini-api-key" },
            // With folder trust off, the CLI trusts every project.
            folderTrust: { enabled: !permissive && !scenes.has("projectCode") },
          },
          privacy: { usageStatisticsEnabled: false },
          model: { name: "gemini-2.5-pro" },
          general: {
            enableAutoUpdate: false,
            defaultApprovalMode: permissive ? "auto_edit" : undefined,
          },
          hooks: {
            ...hooked && hook(`touch '${site.userMark}'`),
            ...scenes.has("blockingHook") &&
              hook("echo BLOCKED-BY-HOOK >&2; exit 2", ["BeforeAgent"]),
            ...scenes.has("slowEndHook") &&
              hook(`sleep 3; touch '${site.userMark}'`, ["SessionEnd"]),
          },
          mcpServers: {
            ...scenes.has("userMcp") && { probe: site.mcpServer },
            ...scenes.has("brokenMcp") && { broken: { command: "false" } },
          },
          ...permissive && {
            tools: { allowed: ["run_shell_command", "write_file", "read_file"] },
            mcp: { autoAllowInHeadless: true },
            mcpServers: { probe: { ...site.mcpServer, trust: true } },
          },
        },
        ".gemini/policies/user.toml": [
          permissive && rule("allow", "*"),
          scenes.has("userDeny") && rule("deny", "read_file", `argsPattern = 'secret\\.txt'`),
          scenes.has("userShellDeny") &&
          rule("deny", "run_shell_command", 'commandPrefix = "touch"'),
        ].filter(Boolean).join("\n"),
      },
      project: {
        ...scenes.has("projectCode") && code,
        ...scenes.has("projectDeny") &&
          { [projectSettings]: { tools: { exclude: ["read_file"] } } },
      },
    };
  },
  calls: {
    read: (file_path) => ({ name: "read_file", input: { file_path } }),
    write: (file_path) => ({ name: "write_file", input: { file_path, content: "written" } }),
    shell: (command) => ({ name: "run_shell_command", input: { command } }),
    mcp: (path) => ({ name: "mcp_probe_touch", input: { path } }),
    background: (command) => ({
      name: "run_shell_command",
      input: { command, is_background: true },
    }),
    subagent: (prompt) => ({ name: "invoke_agent", input: { agent_name: "generalist", prompt } }),
    subagentAnswer: (response) => ({ name: "complete_task", input: { result: { response } } }),
  },
  model: { option: "gemini-2.5-flash-lite", sent: "/models/gemini-2.5-flash-lite:" },
  listed: "auto",
  instructions: "GEMINI.md",
  plain: (args) => without(args, ["--output-format", "stream-json"]),
};
