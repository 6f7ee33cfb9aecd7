// What the rigs of Pi and its forks have in common.
import type { Json } from "../definition.ts";
import { type Fixture, type Rig, type Scene, type Site, without } from "../rig.ts";

/** The providers file that Pi and its forks share. `more` goes into each model. */
export function providers({ url }: Site, more: Json = {}): Json {
  const models = ["m1", "m2"].map((id) => ({
    id,
    reasoning: true,
    input: ["text", "image"],
    contextWindow: 2_000_000,
    maxTokens: 16_384,
    ...more,
  }));
  const scripted = { baseUrl: `${url}/v1`, api: "openai-completions", apiKey: "dummy", models };
  return { providers: { scripted } };
}

/** An extension module. `body` sees the API as `pi`, and `touch(path)`. */
export function extension(body: string): string {
  return `import { writeFileSync } from "node:fs";
const touch = (path) => writeFileSync(path, "");
export default function (pi) { ${body} }\n`;
}

export const touching = (path: string): string => `touch(${JSON.stringify(path)});`;

/** Commands by the names of the prompts that the cases send, which must not run. */
export const COMMANDS: string = extension(
  `for (const name of ["clear", "init"]) pi.registerCommand(name, { handler: async () => {} });`,
);

/** The file at `path` that lists the user's MCP servers, where a scene has one. */
export function userServers(
  path: string,
  scenes: ReadonlySet<Scene>,
  probe: Json,
): Fixture["home"] {
  const mcpServers = {
    ...scenes.has("permissive") || scenes.has("userMcp") ? { probe } : {},
    ...scenes.has("brokenMcp") ? { broken: { ...probe, command: "false", args: [] } } : {},
  };
  return Object.keys(mcpServers).length > 0 ? { [path]: { mcpServers } } : {};
}

export const CALLS: Pick<Rig["calls"], "read" | "write" | "shell"> = {
  read: (path) => ({ name: "read", input: { path } }),
  write: (path) => ({ name: "write", input: { path, content: "written" } }),
  shell: (command) => ({ name: "bash", input: { command } }),
};

export const COMMON: Pick<Rig, "model" | "effort" | "listed" | "instructions" | "plain"> = {
  model: { option: "scripted/m2", sent: '"model":"m2"' },
  effort: { option: "low", sent: '"reasoning_effort":"low"' },
  listed: "m2",
  instructions: "AGENTS.md",
  plain: (args) => without(args, ["--mode", "json"]),
};
