// Plays one episode on a real CLI.
import { setTimeout as delay } from "node:timers/promises";
import { openSandbox } from "../../contracts/sandbox.ts";
import { modeOptions } from "../../runner/plan/options.ts";
import { BEHAVIOURS } from "./behaviours.ts";
import { faultsOf } from "./judge.ts";
import { StormModel } from "./model.ts";
import { crash, processesIn } from "./processes.ts";

const HANG_MS = 120_000;
/** Lets the text reach the CLI before a stop, and a crash reach the host before the next prompt. */
const SETTLE_MS = 200;

/** Takes prompts in one way of running. */
async function speakerFor(harness, way, options) {
  if (way === "conversation") return await harness.open(options);
  if (way === "pool") return harness.pool(options);
  let resume;
  return {
    stream(prompt, limits) {
      const run = harness.stream(prompt, { ...options, ...limits, resume });
      run.result.then(({ error, sessionId }) => {
        if (way === "resumed" && !error) resume = sessionId;
      }, () => {});
      return run;
    },
    async close() {},
  };
}

async function unlessHung(work, what) {
  const stop = new AbortController();
  const hang = delay(HANG_MS, undefined, { signal: stop.signal }).then(() => {
    throw new Error(`${what} hangs`);
  });
  return await Promise.race([work, hang]).finally(() => stop.abort());
}

async function playTurn(
  { behaviour: name, gapMs, thinkMs, stopMs },
  { speaker, sandbox, model, way },
) {
  const behaviour = BEHAVIOURS[name];
  const { stop } = behaviour;
  await delay(gapMs);
  // A pool's process may be starting, and one that dies then is rightly a failure.
  if (stop === "before" && way === "conversation") {
    crash(sandbox);
    await delay(SETTLE_MS);
  }
  const controller = new AbortController();
  let timer = stop === "soon" ? setTimeout(() => controller.abort(), stopMs) : undefined;
  const record = model.expect(behaviour, thinkMs, ({ then, delayMs }) => {
    if (then !== "stall") return;
    timer = setTimeout(
      () => stop === "crash" ? crash(sandbox) : controller.abort(),
      delayMs + SETTLE_MS,
    );
  });
  const asidesBefore = sandbox.model.asides.length;
  const limits = { signal: controller.signal, timeoutMs: stop === "deadline" ? stopMs : undefined };
  const run = speaker.stream(`Please do PROMPT-${record.nonce} now.`, limits);
  const events = await unlessHung(Array.fromAsync(run), "the turn").finally(() =>
    clearTimeout(timer)
  );
  record.asides = sandbox.model.asides.length - asidesBefore;
  return { behaviour, record, events, result: await run.result, endedAt: performance.now() };
}

/** Gives a line for each fault. A turn that has one ends the episode. */
export async function playEpisode({ harness, rig, cache }, { mode, way, turns }) {
  await using sandbox = await openSandbox(rig, { cache });
  const model = new StormModel(rig);
  sandbox.model.play(model.reply);
  const continues = way === "conversation" || way === "resumed";
  const faults = [];
  const [answered, asked] = [[], []];
  let speaker;
  try {
    speaker = await speakerFor(harness, way, { ...sandbox.options, ...modeOptions(mode) });
    for (const [index, turn] of turns.entries()) {
      const seen = await playTurn(turn, { speaker, sandbox, model, way });
      const found = faultsOf({
        ...seen,
        rig,
        site: sandbox.site,
        waits: way !== "conversation" || !harness.definition.live?.modes[mode],
        remembered: continues ? answered : [],
        forbidden: continues ? [] : asked,
      });
      faults.push(...found.map((fault) => `turn ${index + 1} (${turn.behaviour}): ${fault}`));
      if (faults.length > 0) break;
      asked.push(seen.record.nonce);
      if (!seen.result.error) answered.push(seen.record.nonce);
    }
  } catch (error) {
    faults.push(String(error));
  }
  await unlessHung(speaker?.close(), "disposal").catch((error) => faults.push(String(error)));
  const { services = [] } = harness.definition;
  for (const { pid, args } of processesIn(sandbox)) {
    if (!services.some((service) => args.includes(service))) faults.push(`left running: ${args}`);
    Deno.kill(pid, "SIGKILL");
  }
  return faults;
}
