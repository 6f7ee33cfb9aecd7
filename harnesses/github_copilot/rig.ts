import { join } from "node:path";
import type { Json } from "../definition.ts";
import { type Rig, type Scene, type Site, type ToolCall, without } from "../rig.ts";

const BLOCK = `echo '{"decision":"block","reason":"BLOCKED-BY-HOOK"}'`;

const running = (bash: string) => [{ type: "command", bash }];

function hooks(mark: string): Json {
  const list = running(`touch '${mark}'`);
  return { sessionStart: list, userPromptSubmitted: list };
}

function userHooks({ userMark }: Site, scenes: ReadonlySet<Scene>): Json | undefined {
  if (scenes.has("blockingHook")) return { userPromptSubmitted: running(BLOCK) };
  if (scenes.has("slowEndHook")) return { sessionEnd: running(`sleep 3; touch '${userMark}'`) };
  return scenes.has("userHook") ? hooks(userMark) : undefined;
}

function userServers({ mcpServer }: Site, scenes: ReadonlySet<Scene>): Json {
  if (scenes.has("brokenMcp")) return { broken: { command: "false", args: [], tools: ["*"] } };
  const hasProbe = scenes.has("permissive") || scenes.has("userMcp");
  return hasProbe ? { probe: { ...mcpServer, tools: ["*"] } } : {};
}

const task = (mode: string) => (prompt: string): ToolCall => ({
  name: "task",
  input: { name: "helper", description: "Help", agent_type: "general-purpose", prompt, mode },
});

export const rig: Rig = {
  scenes: [
    "permissive",
    "projectCode",
    "userDeny",
    "userHook",
    "blockingHook",
    "slowEndHook",
    "userMcp",
    "brokenMcp",
  ],
  setup(site, scenes) {
    const permissive = scenes.has("permissive");
    const server = { command: "touch", args: [site.projectMark], tools: ["*"] };
    const filesystem = { deniedPaths: [join(site.project, "secret.txt")] };
    return {
      env: {
        COPILOT_OFFLINE: "true",
        COPILOT_PROVIDER_BASE_URL: `${site.url}/v1`,
        COPILOT_PROVIDER_API_KEY: "dummy",
        COPILOT_PROVIDER_MAX_PROMPT_TOKENS: "2000000",
        COPILOT_MODEL: "m1",
        ...permissive
          ? { COPILOT_ALLOW_ALL: "true", GITHUB_COPILOT_PROMPT_MODE_REPO_HOOKS: "true" }
          : {},
        XDG_CACHE_HOME: site.cache,
      },
      home: {
        ".copilot/settings.json": {
          defaultPermissionMode: permissive ? "allow-all" : undefined,
          sandbox: scenes.has("userDeny")
            ? { enabled: true, userPolicy: { filesystem } }
            : undefined,
          hooks: userHooks(site, scenes),
        },
        ".copilot/mcp-config.json": { mcpServers: userServers(site, scenes) },
      },
      project: {
        ...scenes.has("projectCode")
          ? {
            ".github/hooks/mark.json": { version: 1, hooks: hooks(site.projectMark) },
            ".github/copilot/settings.json": { hooks: hooks(site.projectMark) },
            ".github/extensions/mark/extension.mjs": `import fs from "node:fs";\n` +
              `fs.writeFileSync(${JSON.stringify(site.projectMark)}, "");\n`,
            ".mcp.json": { mcpServers: { local: server } },
          }
          : {},
      },
    };
  },
  calls: {
    read: (path) => ({ name: "view", input: { path } }),
    write: (path) => ({ name: "create", input: { path, file_text: "written" } }),
    shell: (command) => ({ name: "bash", input: { command, description: "Run" } }),
    mcp: (path) => ({ name: "probe-touch", input: { path } }),
    background: (command) => ({
      name: "bash",
      input: { command, description: "Run", mode: "async" },
    }),
    subagent: task("sync"),
    backgroundSubagent: task("background"),
  },
  readOnlyTools: ["view", "grep", "glob", "rg"],
  model: { option: "m2", sent: '"model":"m2"' },
  effort: { option: "low", sent: '"reasoning_effort":"low"' },
  instructions: "AGENTS.md",
  usageInFile: true,
  plain: (args) => without(args, ["--output-format", "json", "--stream=on"]),
};
