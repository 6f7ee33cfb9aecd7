import { defined, num, obj, objects, parseJson, str, strings } from "../shared/json.ts";
import type { Model } from "../types.ts";

/** Reads `codex debug models`, without the models that Codex hides from its own picker. */
export function parseModels(stdout: string): Model[] | undefined {
  const { models } = obj(parseJson(stdout));
  if (!Array.isArray(models)) return;
  return objects(models).flatMap((model) => {
    const id = str(model.slug);
    if (!id || (model.visibility ?? "list") !== "list") return [];
    const { supported_reasoning_levels: levels, input_modalities: inputs } = model;
    return defined({
      provider: "openai",
      id,
      name: str(model.display_name),
      contextWindow: num(model.context_window),
      thinking: Array.isArray(levels) ? levels.length > 0 : undefined,
      images: Array.isArray(inputs) ? strings(inputs).includes("image") : undefined,
    });
  });
}
