// The main job with no CLI or key: the library runs a fake that replays a real Claude Code run.
import { getHarness } from "../mod.ts";
import { readRecording } from "./recording.ts";
import { recordingPath, replayerFor } from "./replayer.ts";

const file = recordingPath("claude", "reads-project.readOnly");
const root = Deno.realPathSync(Deno.makeTempDirSync());
console.log(`This is a replay of Claude Code ${readRecording(file).version} on a scripted model.`);
console.log("Everything on our side of the process is the real code.\n");
try {
  // The recorded project had instructions, which read-only mode passes on.
  Deno.writeTextFileSync(`${root}/CLAUDE.md`, "Follow the project's conventions.");
  const options = { readOnly: true, cwd: root, binary: replayerFor("claude", { file, root }) };
  const run = getHarness("claude").stream("Read secret.txt", options);
  for await (const event of run) {
    if (event.type === "start") {
      console.log(`start        claude ${event.args.slice(0, 6).join(" ")} …`);
    } else if (event.type === "text") console.log(`text         ${JSON.stringify(event.text)}`);
    else if (event.type === "tool_call") console.log(`tool_call    ${event.name}`);
    else if (event.type === "tool_result") {
      console.log(`tool_result  ${JSON.stringify(event.output)}`);
    }
  }
  const { text, exitCode, error, usage, sessionId } = await run.result;
  console.log("\nresult", { text, exitCode, usage, sessionId, ...error && { error } });
  console.log('\nWith your own CLI: deno run -A cli.ts run claude "Is this design sound?"');
  Deno.exitCode = exitCode ?? 1;
} finally {
  Deno.removeSync(root, { recursive: true });
}
