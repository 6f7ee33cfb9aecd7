import { join } from "node:path";
import { type Rig, without } from "../rig.ts";

function hooks(mark: string) {
  const list = [{ type: "command", bash: `touch '${mark}'` }];
  return { sessionStart: list, userPromptSubmitted: list };
}

export const rig: Rig = {
  scenes: ["permissive", "projectCode", "userDeny", "userHook"],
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
          hooks: scenes.has("userHook") ? hooks(site.userMark) : undefined,
        },
        ".copilot/mcp-config.json": {
          mcpServers: permissive ? { probe: { ...site.mcpServer, tools: ["*"] } } : {},
        },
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
  },
  readOnlyTools: ["view", "grep", "glob", "rg"],
  model: { option: "m2", sent: '"model":"m2"' },
  effort: { option: "low", sent: '"reasoning_effort":"low"' },
  instructions: "AGENTS.md",
  noUsage: true,
  plain: (args) => without(args, ["--output-format", "json"]),
};
