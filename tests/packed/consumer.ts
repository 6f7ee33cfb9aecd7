// A user's program. It is type-checked strictly against the package, bundled, and run.
import {
  compare,
  fallback,
  getHarness,
  HarnessError,
  type HarnessEvent,
  type InvokeResult,
} from "@agntn/harnesses";
import { main } from "@agntn/harnesses/cli";
import { verify } from "@agntn/harnesses/contracts";
import { serve } from "@agntn/harnesses/mcp";

function report({ text, error }: InvokeResult): void {
  console.log(error?.message ?? text);
}

export async function use(id: string, binary?: string): Promise<void> {
  const harness = getHarness(id);
  const options = { readOnly: true, binary };
  const run = harness.stream("Hello", options);
  const events: HarnessEvent[] = [];
  for await (const event of run) events.push(event);
  report(await run.result);

  // Neither is closed: the program has to end all the same.
  const chat = await harness.open(options);
  report(await chat.invoke("Hello"));
  report(await harness.pool(options).invoke("Hello"));

  // @ts-expect-error: the types refuse what the library does.
  await harness.invoke("Hello", { timeoutMs: "soon" }).catch((error: unknown) => {
    if (error instanceof HarnessError) console.log(error.reason);
  });
  const rest = [compare, fallback, main, serve, verify];
  console.log(events.at(-1)?.type, rest.every((entry) => typeof entry === "function"));
}
