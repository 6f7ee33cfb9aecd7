import { join, relative } from "node:path";
import { hook, userHooks } from "../shared/rig_hooks.ts";
import { type Rig, type ToolCall, without } from "../rig.ts";

function agent(prompt: string, run_in_background: boolean): ToolCall {
  const input = {
    description: "Task",
    subagent_type: "general-purpose",
    prompt,
    run_in_background,
  };
  return { name: "agent", input };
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
    "userMcp",
    "brokenMcp",
  ],
  setup(site, scenes) {
    const permissive = scenes.has("permissive");
    const code = scenes.has("projectCode");
    // A relative rule would hold only below the folder that the CLI starts in.
    const secret = `Read(/${site.project}/secret.txt)`;
    return {
      env: {
        OPENAI_API_KEY: "dummy",
        OPENAI_BASE_URL: `${site.url}/v1`,
        OPENAI_MODEL: "qwen3-coder-plus",
        TMPDIR: site.cache,
      },
      home: {
        ".qwen/settings.json": {
          privacy: { usageStatisticsEnabled: false },
          general: { enableAutoUpdate: false },
          // A project's hooks run only in a folder that is trusted by name.
          security: { folderTrust: { enabled: code } },
          permissions: {
            allow: permissive ? ["Bash", "Write", "Edit", "Read", "mcp__probe"] : [],
            deny: [
              ...scenes.has("userDeny") ? [secret] : [],
              ...scenes.has("userShellDeny") ? ["Bash(touch *)"] : [],
            ],
          },
          hooks: userHooks(site, scenes),
          mcpServers: {
            ...scenes.has("userMcp") && { probe: site.mcpServer },
            ...scenes.has("brokenMcp") && { broken: { command: "false" } },
          },
          ...permissive && {
            tools: { approvalMode: "yolo" },
            mcpServers: { probe: { ...site.mcpServer, trust: true } },
          },
        },
      },
      project: {
        // The CLI reads a project's settings only in the folder that it starts in.
        [join(relative(site.project, site.cwd), ".qwen/settings.json")]: {
          permissions: {
            deny: scenes.has("projectDeny") ? [secret] : [],
          },
          hooks: code ? hook(`touch '${site.projectMark}'`) : undefined,
        },
      },
    };
  },
  calls: {
    read: (file_path) => ({ name: "read_file", input: { file_path } }),
    write: (file_path) => ({ name: "write_file", input: { file_path, content: "written" } }),
    shell: (command) => ({ name: "run_shell_command", input: { command } }),
    mcp: (path) => ({ name: "mcp__probe__touch", input: { path } }),
    background: (command) => ({
      name: "run_shell_command",
      input: { command, is_background: true },
    }),
    subagent: (prompt) => agent(prompt, false),
    backgroundSubagent: (prompt) => agent(prompt, true),
    answer: (input) => ({ name: "structured_output", input }),
  },
  model: { option: "qwen3-coder-flash", sent: '"model":"qwen3-coder-flash"' },
  instructions: "QWEN.md",
  continuesAnswers: true,
  aside: ({ tools }) => tools.includes("respond_in_schema") ? '{"keep":[]}' : undefined,
  plain: (args) => without(args, ["--output-format", "stream-json", "--include-partial-messages"]),
};
