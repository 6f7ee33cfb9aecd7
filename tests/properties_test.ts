import assert from "node:assert/strict";
import * as fc from "fast-check";
import { isObject, parseJson } from "../harnesses/shared/json.ts";
import { listHarnesses } from "../mod.ts";
import { modeOptions } from "../runner/plan/options.ts";
import { planOnce, requestFor } from "../runner/plan/plan.ts";
import { parsePs } from "../runner/process/table.ts";
import { Lines } from "../runner/connection/lines.ts";
import { playBytes } from "./support/no_process.ts";
import { hostWith } from "./support/pure_harness.ts";
import { recordingsOf } from "./support/recordings.ts";

const seeded = (numRuns) => ({ seed: 20270104, numRuns });
const sizes = fc.array(fc.integer({ min: 1, max: 700 }), { minLength: 1, maxLength: 8 });
const textOf = ({ steps }, stream) => steps.map((step) => step[stream] ?? "").join("");

function* chunks(whole, sizes) {
  for (let at = 0, turn = 0; at < whole.length; turn++) {
    yield whole.slice(at, at += sizes[turn % sizes.length]);
  }
}

/** Folds a recorded run from its bytes, as they would come out of the pipes. */
async function fold(plan, run, sizes) {
  const { result, events } = await playBytes(plan, (pipes) => {
    for (const stream of ["stdout", "stderr"]) {
      const bytes = new TextEncoder().encode(textOf(run, stream));
      for (const chunk of chunks(bytes, sizes)) pipes[stream](chunk);
    }
  });
  // Without a parser, a text event is whatever one chunk held.
  const told = plan.definition.parser ? events : events.map(({ text }) => text).join("");
  return { result: { ...result, durationMs: 0 }, events: told };
}

/** A copy of `value` with one of its parts, picked by `path`, replaced. */
function mutated(value, [step, ...path], replacement) {
  const keys = typeof value === "object" && value ? Object.keys(value) : [];
  if (step === undefined || keys.length === 0) return replacement;
  const key = keys[step % keys.length];
  return Object.assign(structuredClone(value), { [key]: mutated(value[key], path, replacement) });
}

for (const harness of listHarnesses()) {
  const { id, definition } = harness;
  const recordings = recordingsOf(harness);

  Deno.test(`${id}: any chunking of any recording gives the same events and result`, async () => {
    for (const { mode, runs } of recordings) {
      const plan = planOnce(definition, "x", modeOptions(mode), { host: hostWith() });
      for (const run of runs) {
        const whole = await fold(plan, run, [Infinity]);
        await fc.assert(
          fc.asyncProperty(sizes, async (sizes) => {
            assert.deepEqual(await fold(plan, run, sizes), whole);
          }),
          seeded(3),
        );
      }
    }
  });

  Deno.test(`${id}: no input makes a parser throw, or report text that is not a string`, async () => {
    const outputs = recordings.flatMap(({ runs }) => runs.map((run) => textOf(run, "stdout")));
    const real = outputs.flatMap((text) => text.split("\n")).map(parseJson).filter(isObject);
    const odd = fc.oneof(
      fc.jsonValue({ maxDepth: 2 }),
      fc.constantFrom("constructor", "__proto__"),
    );
    const event = fc.tuple(fc.constantFrom({}, ...real), fc.array(fc.nat(), { maxLength: 4 }), odd)
      .map(([event, path, value]) => path.length ? mutated(event, path, value) : event)
      .filter(isObject);
    const request = requestFor(definition, { tools: true });
    const report = ({ type, text = "", message = "", output }) => {
      assert.equal(typeof text + typeof message, "stringstring");
      if (type === "tool_result") assert.equal(typeof output, "string");
    };
    await fc.assert(
      fc.property(
        fc.array(event, { maxLength: 12 }),
        fc.string({ unit: "binary" }),
        (all, text) => {
          for (const dialect of [definition, definition.live]) {
            const parser = dialect?.parser?.(report, request, hostWith());
            parser?.start?.();
            for (const event of all) parser?.event(event);
            parser?.stderr?.(text);
            parser?.end?.();
          }
          for (const output of [text, ...all.map((event) => JSON.stringify(event))]) {
            definition.models?.parse(output, output);
          }
        },
      ),
      seeded(150),
    );
  });
}

Deno.test("lines do not depend on the chunks that they came in", async () => {
  const text = fc.string({ unit: fc.constantFrom("a", "é", "\n", "\r"), maxLength: 60 });
  const small = fc.array(fc.integer({ min: 1, max: 5 }), { minLength: 1 });
  await fc.assert(
    fc.property(text, small, (text, sizes) => {
      const got = [];
      const lines = new Lines(1000, (line) => got.push(line));
      for (const chunk of chunks(Buffer.from(`${text}\n`), sizes)) lines.add(chunk);
      assert.deepEqual(got, `${text}\n`.split(/\r?\n/).slice(0, -1));
    }),
    seeded(300),
  );
});

Deno.test("a row of ps keeps its numbers, whatever its command holds", async () => {
  await fc.assert(
    fc.property(fc.nat(), fc.nat(), fc.string(), (pid, group, rest) => {
      const [row] = parsePs(` ${pid} 1 ${group} S Mon Jan  4 09:05:01 2027 /bin/x ${rest}\n`);
      assert.deepEqual([row.pid, row.parent, row.group, row.name], [pid, 1, group, "x"]);
    }),
    seeded(200),
  );
});
