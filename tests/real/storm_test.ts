// The storm must be able to fail.
import assert from "node:assert/strict";
import { getHarness } from "../../mod.ts";
import { Harness } from "../../runner/harness.ts";
import { playEpisode } from "../storm/play.ts";
import { rigOf } from "./support.ts";

const { definition } = getHarness("claude");
const turn = (behaviour, gapMs = 0) => ({ behaviour, gapMs, thinkMs: 0 });

/** Plays a conversation with a Claude whose reports go through `change`. */
async function faultsWith(change, turns) {
  const parser = (report, ...rest) => {
    let line;
    const inner = definition.live.parser((given) => change(given, line, report), ...rest);
    const event = inner.event.bind(inner);
    return Object.assign(inner, { event: (given) => event(line = given) });
  };
  const harness = new Harness({ ...definition, live: { ...definition.live, parser } });
  const subject = { harness, rig: await rigOf("claude") };
  return (await playEpisode(subject, { mode: "agent", way: "conversation", turns })).join("\n");
}

Deno.test("the storm sees a turn of the CLI's own that is taken for an answer", async () => {
  const deaf = (given, _, report) => given.type === "unprompted" || report(given);
  const turns = [turn("background"), turn("plain", 1700), turn("plain")];
  assert.match(await faultsWith(deaf, turns), /another prompt's text/);
});

Deno.test("the storm sees an answer that lost its first half", async () => {
  const lastPart = (given, line, report) =>
    report(given.type === "done" ? { ...given, text: line.result } : given);
  assert.match(await faultsWith(lastPart, [turn("length")]), /the text is "rest \w+\.", not "Half/);
});
