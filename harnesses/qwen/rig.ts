import { hook } from "../shared/rig_hooks.ts";
import { type Rig, without } from "../rig.ts";

export const rig: Rig = {
  scenes: ["permissive", "projectCode", "projectDeny", "userDeny", "userShellDeny", "userHook"],
  setup(site, scenes) {
    const permissive = scenes.has("permissive");
    const code = scenes.has("projectCode");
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
              ...scenes.has("userDeny") ? ["Read(**/secret.txt)"] : [],
              ...scenes.has("userShellDeny") ? ["Bash(touch *)"] : [],
            ],
          },
          hooks: scenes.has("userHook") ? hook(`touch '${site.userMark}'`) : undefined,
          ...permissive && {
            tools: { approvalMode: "yolo" },
            mcpServers: { probe: { ...site.mcpServer, trust: true } },
          },
        },
      },
      project: {
        ".qwen/settings.json": {
          permissions: { deny: scenes.has("projectDeny") ? ["Read(/secret.txt)"] : [] },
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
    answer: (input) => ({ name: "structured_output", input }),
  },
  model: { option: "qwen3-coder-flash", sent: '"model":"qwen3-coder-flash"' },
  instructions: "QWEN.md",
  continuesAnswers: true,
  aside: ({ tools }) => tools.includes("respond_in_schema") ? '{"keep":[]}' : undefined,
  plain: (args) => without(args, ["--output-format", "stream-json", "--include-partial-messages"]),
};
