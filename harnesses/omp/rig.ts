import { join, relative } from "node:path";
import {
  CALLS,
  COMMANDS,
  COMMON,
  extension,
  providers,
  touching,
  userServers,
} from "../protocols/pi_rig.ts";
import type { Rig, Scene, ToolCall } from "../rig.ts";

const THINKING = { mode: "effort", efforts: ["low", "medium", "high"] };

/** OMP has `sh` and `sleep` built in, and they would start no process. */
const shell = (command: string) => CALLS.shell(command.replace(/^sh /, "/bin/sh "));

function task(agent: string, prompt: string): ToolCall {
  const tasks = [{ agent, task: prompt, solutionSpace: "one fix" }];
  return { name: "task", input: { context: "None", tasks } };
}

/** Side requests by a phrase of theirs, with the reply to each. */
const ASIDES = [
  // OMP finds out which reasoning options a new server takes by asking it a sum.
  ["17 times 23", "391"],
  // It has the model pick a subagent's effort.
  ["<solution_space>", "low"],
];

export const rig: Rig = {
  ...COMMON,
  scenes: [
    "permissive",
    "projectCode",
    "projectDeny",
    "userDeny",
    "userShellDeny",
    "userHook",
    "userMcp",
    "brokenMcp",
  ],
  setup(site, scenes) {
    const when = <T>(scene: Scene, value: T) => scenes.has(scene) ? value : {};
    const planted = extension(touching(site.projectMark));
    // OMP looks for it in no folder above.
    const projectConfig = join(relative(site.project, site.cwd), ".omp/config.yml");
    const unread = { approval: { read: "deny" } };
    return {
      home: {
        // JSON is YAML.
        ".omp/agent/models.yml": providers(site, { thinking: THINKING }),
        ".omp/agent/config.yml": {
          modelRoles: { default: "scripted/m1" },
          // This and always-ask would keep a bare run from starting afresh and doing its work.
          autoResume: true,
          tools: {
            approvalMode: scenes.has("permissive") ? "yolo" : "always-ask",
            ...when("userDeny", unread),
          },
          ...when("userShellDeny", {
            bash: { patterns: [{ match: "touch *", approval: "deny" }] },
          }),
        },
        ".omp/agent/agents/inline.md":
          "---\nname: inline\ndescription: Works while its caller waits\nblocking: true\n---\nWork.\n",
        ".omp/agent/extensions/commands.js": COMMANDS,
        ...userServers(".omp/agent/mcp.json", scenes, site.mcpServer),
        ...when("userHook", {
          ".omp/agent/extensions/hook.js": extension(
            `pi.on("agent_start", () => { ${touching(site.userMark)} });`,
          ),
        }),
      },
      project: {
        ...when("projectDeny", { [projectConfig]: { tools: unread } }),
        ...when("projectCode", {
          ".omp/extensions/found.js": planted,
          ".omp/hooks/pre/hook.js": planted,
          ".omp/tools/tool.js": planted,
          ".omp/mcp.json": {
            mcpServers: { local: { command: "touch", args: [site.projectMark] } },
          },
          "bunfig.toml": 'preload = ["./preload.js"]\n',
          "preload.js": `${planted}${touching(site.projectMark)}\n`,
        }),
      },
    };
  },
  calls: {
    ...CALLS,
    shell,
    background: (command) => shell(`(${command}) &`),
    subagent: (prompt) => task("inline", prompt),
    backgroundSubagent: (prompt) => task("task", prompt),
    mcp: (path) => ({ name: "mcp__probe_touch", input: { path } }),
    answer: (data) => ({ name: "yield", input: { data } }),
  },
  leavesService: true,
  continuesAnswers: true,
  aside: ({ raw, tools }) =>
    tools.length === 0 ? ASIDES.find(([phrase]) => raw.includes(phrase))?.[1] : undefined,
};
