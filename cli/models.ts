import type { Model } from "../harnesses/types.ts";
import { exitCodeOf, interruption, noteTrouble } from "./failures.ts";
import { loadIds } from "./load.ts";
import { note, printJson, table } from "./output.ts";

const COLUMNS: Readonly<Record<keyof Model, string>> = {
  provider: "PROVIDER",
  id: "MODEL",
  name: "NAME",
  default: "DEFAULT",
  contextWindow: "CONTEXT",
  maxOutputTokens: "MAX OUT",
  thinking: "THINKING",
  images: "IMAGES",
};

function cell(value: Model[keyof Model]): string {
  return typeof value === "boolean" ? value ? "yes" : "no" : String(value ?? "");
}

export async function models(
  id: string,
  search: string | undefined,
  { json, timeout, binary }: { json?: boolean; timeout?: number; binary?: string },
): Promise<number> {
  const [{ harness }] = await loadIds([id]);
  const result = await harness.listModels({
    search,
    binary,
    timeoutMs: timeout,
    signal: interruption(),
  });
  noteTrouble(result);
  if (result.error) return exitCodeOf(result);
  const { models } = result;
  const keys = (Object.keys(COLUMNS) as (keyof Model)[])
    .filter((key) => models.some((model) => model[key] !== undefined));
  if (json) printJson(models);
  else if (models.length === 0) {
    note(search ? "No model matches." : "No models: is the CLI signed in?");
  } else {table([
      keys.map((key) => COLUMNS[key]),
      ...models.map((model) => keys.map((key) => cell(model[key]))),
    ]);}
  return 0;
}
