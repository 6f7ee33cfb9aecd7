// Follows a run, and aborts it at the moment that its case names.
import { setTimeout as delay } from "node:timers/promises";
import type { HarnessEvent, Run } from "../harnesses/types.ts";
import type { CaseTurn } from "./case.ts";
import type { ScriptedModel } from "./model.ts";
import { sleeperRuns } from "./processes.ts";

const POLL_MS = 100;
/** Time for a CLI to print what it did before the request that stalls. */
const SETTLE_MS = 1000;
/** How long a CLI is given to begin a turn of its own. Not every CLI does. */
const NEWS_MS = 4000;

export interface Watch {
  stop: CaseTurn["stop"];
  model: ScriptedModel;
  seconds: string;
  abort(): void;
}

async function isDue({ stop, model, seconds }: Watch): Promise<boolean> {
  if (stop === "sleeper") return await sleeperRuns(seconds);
  if (!model.replies.some(({ then }) => then === "stall")) return false;
  await delay(SETTLE_MS);
  return true;
}

export async function follow(run: Run, watch: Watch): Promise<HarnessEvent[]> {
  const { stop, abort } = watch;
  const events: HarnessEvent[] = [];
  let polling = stop === "sleeper" || stop === "stall";
  const poll = async () => {
    while (polling) {
      if (await isDue(watch)) return abort();
      await delay(POLL_MS);
    }
  };
  const polled = poll();
  try {
    for await (const event of run) {
      events.push(event);
      if (event.type === stop) abort();
    }
  } finally {
    polling = false;
    await polled;
  }
  return events;
}

/** Waits for one more request than the model has had. */
export async function awaitNews({ requests }: ScriptedModel): Promise<void> {
  const before = requests.length;
  for (let waited = 0; waited < NEWS_MS && requests.length === before; waited += POLL_MS) {
    await delay(POLL_MS);
  }
}
