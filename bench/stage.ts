// Sets up the home, project and model in which both sides of a row run.
import { join } from "node:path";
import { openSandbox, type Sandbox, writeFiles } from "../contracts/sandbox.ts";
import { getHarness, type Rig } from "../mod.ts";
import type { Row } from "./row.ts";
import { ANSWER } from "./worker.ts";

const FINAL = `${JSON.stringify({ type: "result", subtype: "success", result: ANSWER })}\n`;

const READY = { type: "control_response", response: { subtype: "success" } };
const ANSWERS = `echo '${FINAL.trim().replace(/}$/, `,"session_id":"s'$$'"}`)}'`;

/** Answers one prompt, after the live handshake if that comes first. The shell reads too slowly. */
const STAND_IN = `#!/bin/sh
[ "$1" = --version ] && exec echo 9.9.9
case $(head -c 16) in
  *control) read -r rest; echo '${
  JSON.stringify(READY)
}'; head -n 1 >/dev/null; ${ANSWERS}; read -r end;;
  *) cat >/dev/null; ${ANSWERS};;
esac
exit 0
`;

/** One step of an agent: a sentence in small deltas, a tool call and its result. */
function agentStep(resultBytes: number, ascii?: boolean): string {
  const ids = { session_id: crypto.randomUUID(), uuid: crypto.randomUUID() };
  const message = (type: string, block: object) => ({
    type,
    message: { content: [block] },
    ...ids,
  });
  const source = `  const row = await store.read(key); // ${ascii ? "->" : "→"} the row\n`;
  const content = source.repeat(
    resultBytes / Buffer.byteLength(JSON.stringify(source).slice(1, -1)),
  );
  return [
    ...ANSWER.split(/(?= )/).map((text) => ({
      type: "stream_event",
      event: { type: "content_block_delta", index: 0, delta: { type: "text_delta", text } },
      ...ids,
    })),
    message("assistant", { type: "text", text: ANSWER }),
    message("assistant", {
      type: "tool_use",
      id: "t1",
      name: "Read",
      input: { file_path: "a.ts" },
    }),
    message("user", { type: "tool_result", tool_use_id: "t1", content }),
  ].map((event) => `${JSON.stringify(event)}\n`).join("");
}

async function writeEvents(
  path: string,
  { bytes, lineBytes = 3000, ascii }: Row["events"] & object,
) {
  const step = agentStep(lineBytes, ascii);
  const block = Buffer.from(step.repeat(Math.ceil(1e6 / step.length)));
  const blocks = Array(Math.round(bytes / block.length)).fill(block);
  await Deno.writeFile(path, ReadableStream.from([...blocks, Buffer.from(FINAL)]));
}

export async function stage(row: Row): Promise<Sandbox> {
  const rigs: Rig[] = [];
  for (const id of row.clis ?? []) rigs.push((await getHarness(id).definition.rig!()).rig);
  const sandbox = await openSandbox(rigs[0]);
  const { site, env, model } = sandbox;
  for (const rig of rigs.slice(1)) {
    const fixture = rig.setup(site, new Set());
    writeFiles(site.home, fixture.home);
    Object.assign(env, fixture.env);
  }
  env.DENO_DIR = Deno.env.get("DENO_DIR")!;
  model.play(row.script ?? [{ text: ANSWER }]);
  writeFiles(site.project, { "empty.ts": "" });
  if (row.events) await writeEvents(join(site.project, "events.jsonl"), row.events);
  if (row.standIn) {
    Deno.writeTextFileSync(join(site.home, "claude"), STAND_IN, { mode: 0o755 });
    env.PATH = `${site.home}:${env.PATH}`;
  }
  return sandbox;
}
