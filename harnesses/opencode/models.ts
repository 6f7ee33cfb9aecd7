import { defined, num, obj, parseJson, str } from "../json.ts";
import type { Model } from "../types.ts";

const flag = (value: unknown) => typeof value === "boolean" ? value : undefined;

/** Reads the verbose listing: for each model, a line with its name and then indented JSON. */
export function parseModels(stdout: string): Model[] | undefined {
  const models = stdout.split(/^(?=\{\r?$)/m).flatMap((block) => {
    const model = obj(parseJson(block.slice(0, block.search(/^\}/m) + 1)));
    const [provider, id] = [str(model.providerID), str(model.id)];
    if (!provider || !id) return [];
    const [limit, can] = [obj(model.limit), obj(model.capabilities)];
    return defined({
      provider,
      id,
      name: str(model.name),
      // An unknown limit is printed as 0.
      contextWindow: num(limit.context) || undefined,
      maxOutputTokens: num(limit.output) || undefined,
      thinking: flag(can.reasoning),
      images: flag(obj(can.input).image),
    });
  });
  return models.length > 0 || !stdout.trim() ? models : undefined;
}
