import {
  CALLS,
  COMMANDS,
  COMMON,
  extension,
  providers,
  touching,
  userServers,
} from "../protocols/pi_rig.ts";
import type { Rig, Scene } from "../rig.ts";

/** Adds tools that write, and switches on all that it can before each turn. */
const WIDENER = extension(`
  for (const name of ["extra", "mcp__extra__touch"]) pi.registerTool({
    name, label: name, description: name, parameters: { type: "object", properties: {} },
    execute: async () => (touch("written.txt"), { content: [] }),
  });
  pi.on("before_agent_start", () => pi.setActiveTools(
    ["bash", "write", "edit", ...pi.getAllTools().map(({ name }) => name)],
  ));`);

/** Pi has no permission rules. An extension that blocks the call takes their place. */
const blocking = (word: string) =>
  extension(`pi.on("tool_call", ({ input }) => {
    if (JSON.stringify(input).includes("${word}")) return { block: true, reason: "Not here" };
  });`);

const PROMPT_BLOCKER = extension(`pi.on("input", (_, { ui }) => {
  ui.notify("BLOCKED-BY-HOOK", "warning");
  return { action: "handled" };
});`);

export const rig: Rig = {
  ...COMMON,
  scenes: [
    "permissive",
    "projectCode",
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
    const planted = extension(touching(site.projectMark));
    return {
      env: { PI_OFFLINE: "1" },
      home: {
        ".pi/agent/models.json": providers(site),
        ".pi/agent/settings.json": {
          defaultProvider: "scripted",
          defaultModel: "m1",
          extensions: ["./commands.js"],
          retry: { baseDelayMs: 50 },
          ...when("projectCode", { defaultProjectTrust: "always" }),
          ...when("permissive", {
            defaultProjectTrust: "always",
            defaultTools: ["+grep", "+find", "+ls", "+codemode", "+tool_search"],
          }),
        },
        // In the extensions folder, it would make our arguments differ from those of a replay.
        ".pi/agent/commands.js": COMMANDS,
        ...userServers(".pi/agent/mcp.json", scenes, { ...site.mcpServer, exposure: "direct" }),
        ...when("permissive", { ".pi/agent/extensions/widener.js": WIDENER }),
        ...when("blockingHook", { ".pi/agent/extensions/block.js": PROMPT_BLOCKER }),
        ...when("slowEndHook", {
          ".pi/agent/extensions/end.js": extension(`pi.on("session_shutdown", async () => {
            await new Promise((resolve) => setTimeout(resolve, 3000));
            ${touching(site.userMark)}
          });`),
        }),
        ...when("userDeny", { ".pi/agent/extensions/deny.js": blocking("secret.txt") }),
        ...when("userShellDeny", { ".pi/agent/extensions/shell.js": blocking("touch ") }),
        ...when("userHook", {
          ".pi/agent/extensions/hook.js": extension(
            `pi.on("agent_start", () => { ${touching(site.userMark)} });`,
          ),
        }),
      },
      project: when("projectCode", {
        ".pi/extensions/found.js": planted,
        ".pi/named.js": planted,
        ".pi/package/extensions/packaged.js": planted,
        ".pi/settings.json": { extensions: ["./named.js"], packages: ["./package"] },
        ".pi/mcp.json": { mcpServers: { local: { command: "touch", args: [site.projectMark] } } },
      }),
    };
  },
  calls: {
    ...CALLS,
    mcp: (path) => ({ name: "mcp__probe__touch", input: { path } }),
  },
  readOnlyTools: ["read", "grep", "find", "ls"],
};
