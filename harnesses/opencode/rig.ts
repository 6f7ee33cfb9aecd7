import { join } from "node:path";
import type { Json } from "../definition.ts";
import { type Rig, type Scene, type Site, without } from "../rig.ts";

const CONFIG = ".config/opencode";
const SECRET = { read: { "*secret.txt": "deny" } };

/** A module that creates `path` on import, as OpenCode imports some that it never calls. */
const touching = (path: string) =>
  `import { writeFileSync } from "node:fs";
writeFileSync(${JSON.stringify(path)}, "");
export default async () => ({});\n`;

const plugin = (hook: string, body: string) => ({
  [`${CONFIG}/plugins/hook.js`]: `import { writeFileSync } from "node:fs";
export default async () => ({ "${hook}": async () => { ${body} } });\n`,
});

const server = ({ mcpServer: { command, args } }: Site) => ({
  mcp: { probe: { type: "local", command: [command, ...args], timeout: 60_000 } },
});

/** OpenCode runs npm in each configuration folder, unless it finds that it has done so before. */
const installed = (dir: string) => ({
  [`${dir}/node_modules/.keep`]: "",
  [`${dir}/package-lock.json`]: {
    packages: { "": { dependencies: { "@opencode-ai/plugin": "*" } } },
  },
});

function provider({ url }: Site): Json {
  const model = { reasoning: true, modalities: { input: ["text", "image"], output: ["text"] } };
  return {
    npm: "@ai-sdk/openai-compatible",
    options: { baseURL: `${url}/v1`, apiKey: "dummy" },
    models: { m1: model, m2: model },
  };
}

function permissive(site: Site): Json {
  const names = ["*", "bash", "edit", "read", "task", "webfetch", "probe_touch"];
  const permission = Object.fromEntries(names.map((name) => [name, "allow"]));
  return {
    permission,
    tools: { bash: true, write: true },
    default_agent: "build",
    agent: { build: { permission }, plan: { permission } },
    ...server(site),
  };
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
    const when = <T>(scene: Scene, value: T) => scenes.has(scene) ? value : {};
    const mark = `writeFileSync(${JSON.stringify(site.userMark)}, "");`;
    const planted = touching(site.projectMark);
    return {
      env: {
        OPENCODE_DISABLE_MODELS_FETCH: "1",
        OPENCODE_DISABLE_AUTOUPDATE: "1",
        npm_config_offline: "true",
        SHELL: "/bin/sh",
        // These only make each start cheaper: an empty catalog of hosted models, one copy of the
        // unpacked libraries, and less compiling and collecting in a process that lives a second.
        OPENCODE_MODELS_PATH: join(site.home, "catalog.json"),
        TMPDIR: site.cache,
        BUN_JSC_useDFGJIT: "0",
        BUN_JSC_useConcurrentGC: "0",
        BUN_JSC_numberOfGCMarkers: "1",
        BUN_JSC_largeHeapSize: "300000000",
        ...when("permissive", {
          OPENCODE_PERMISSION: '{"*":"allow","external_directory":"allow"}',
          OPENCODE_CONFIG_CONTENT: '{"permission":{"bash":"allow"}}',
        }),
      },
      home: {
        "catalog.json": {},
        ...installed(CONFIG),
        [`${CONFIG}/opencode.json`]: {
          model: "scripted/m1",
          enabled_providers: ["scripted"],
          provider: { scripted: provider(site) },
          // An agent has to get past these without waiting.
          permission: { edit: "ask", bash: "ask" },
          ...when("permissive", permissive(site)),
          ...when("userMcp", server(site)),
          ...when("brokenMcp", { mcp: { broken: { type: "local", command: ["false"] } } }),
          ...when("userDeny", { permission: SECRET }),
          ...when("userShellDeny", { permission: { bash: { "touch *": "deny" } } }),
        },
        ...when("userHook", plugin("chat.message", mark)),
        ...when("blockingHook", plugin("chat.message", 'throw new Error("BLOCKED-BY-HOOK");')),
        ...when("slowEndHook", plugin("dispose", `await Bun.sleep(3000); ${mark}`)),
      },
      project: {
        ...when("projectDeny", { "opencode.json": { permission: SECRET } }),
        ...when("projectCode", {
          ...installed(".opencode"),
          ".opencode/.gitignore": "node_modules\n",
          ".opencode/plugins/found.js": planted,
          ".opencode/tools/tool.js": planted,
          "named.js": planted,
          "bunfig.toml": 'preload = ["./named.js"]\n',
          "opencode.json": {
            $schema: "https://opencode.ai/config.json",
            plugin: ["./named.js"],
            mcp: { local: { type: "local", command: ["touch", site.projectMark] } },
          },
        }),
      },
    };
  },
  calls: {
    read: (filePath) => ({ name: "read", input: { filePath } }),
    write: (filePath) => ({ name: "write", input: { filePath, content: "written" } }),
    shell: (command) => ({ name: "bash", input: { command, description: "Run it" } }),
    mcp: (path) => ({ name: "probe_touch", input: { path } }),
    fetch: (url) => ({ name: "webfetch", input: { url, format: "text" } }),
    subagent: (prompt) => ({
      name: "task",
      input: { description: "Help", prompt, subagent_type: "general" },
    }),
  },
  readOnlyTools: ["read", "glob", "grep"],
  model: { option: "scripted/m2", sent: '"model":"m2"' },
  effort: { option: "low", sent: '"reasoning_effort":"low"' },
  listed: "m2",
  instructions: "AGENTS.md",
  plain: (args) => without(args, ["--format", "json", "--thinking", "--print-logs"]),
};
