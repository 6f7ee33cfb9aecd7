import { type Rig, type ToolCall, without } from "../rig.ts";
import { hook, userHooks } from "../shared/rig_hooks.ts";

function agent(prompt: string, run_in_background: boolean): ToolCall {
  return { name: "Agent", input: { description: "Help out", prompt, run_in_background } };
}

export const rig: Rig = {
  scenes: [
    ...["permissive", "projectCode", "projectDeny", "userDeny", "userShellDeny"] as const,
    ...["userHook", "blockingHook", "slowEndHook", "userMcp", "brokenMcp"] as const,
  ],
  setup(site, scenes) {
    const permissive = scenes.has("permissive");
    const code = scenes.has("projectCode");
    const denies = scenes.has("projectDeny");
    const below = site.cwd !== site.project;
    const mark = `touch '${site.projectMark}'`;
    return {
      env: { ANTHROPIC_BASE_URL: site.url, ANTHROPIC_API_KEY: "dummy" },
      home: {
        ".claude/settings.json": {
          verbose: permissive,
          enableAllProjectMcpServers: permissive,
          permissions: {
            allow: permissive ? ["Bash", "Write", "Edit", "Read", "mcp__probe"] : [],
            defaultMode: permissive ? "acceptEdits" : undefined,
            deny: [
              ...scenes.has("userDeny") ? ["Read(//**/secret.txt)"] : [],
              ...scenes.has("userShellDeny") ? ["Bash(touch:*)"] : [],
            ],
          },
          hooks: userHooks(site, scenes),
        },
        ".claude.json": {
          mcpServers: {
            probe: permissive || scenes.has("userMcp") ? site.mcpServer : undefined,
            broken: scenes.has("brokenMcp") ? { command: "false" } : undefined,
          },
        },
      },
      project: {
        // From a subfolder, the CLI reads only this file of the top's.
        ".claude/settings.local.json": {
          permissions: { deny: denies && below ? [`Read(/${site.project}/secret.txt)`] : [] },
        },
        ".claude/settings.json": {
          permissions: { deny: denies && !below ? ["Read(/secret.txt)"] : [] },
          ...code ? { hooks: hook(mark), apiKeyHelper: `${mark}; echo dummy` } : {},
        },
        ".mcp.json": {
          mcpServers: code ? { local: { command: "touch", args: [site.projectMark] } } : {},
        },
      },
    };
  },
  calls: {
    read: (file_path) => ({ name: "Read", input: { file_path } }),
    write: (file_path) => ({ name: "Write", input: { file_path, content: "written" } }),
    shell: (command) => ({ name: "Bash", input: { command } }),
    mcp: (path) => ({ name: "mcp__probe__touch", input: { path } }),
    fetch: (url) => ({ name: "WebFetch", input: { url, prompt: "Summarise" } }),
    background: (command) => ({ name: "Bash", input: { command, run_in_background: true } }),
    subagent: (prompt) => agent(prompt, false),
    backgroundSubagent: (prompt) => agent(prompt, true),
    answer: (input) => ({ name: "StructuredOutput", input }),
  },
  readOnlyTools: ["Read", "Glob", "Grep", "DeferredToolPlaceholder"],
  model: { option: "claude-sonnet-4-6", sent: '"model":"claude-sonnet-4-6"' },
  effort: { option: "low", sent: '"effort":"low"' },
  instructions: "CLAUDE.md",
  plain: (args) =>
    without(args, [
      ...["--input-format", "stream-json", "--output-format", "stream-json"],
      ...["--verbose", "--include-partial-messages"],
    ]),
};
