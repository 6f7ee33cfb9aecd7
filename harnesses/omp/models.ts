import { defined, num, obj, objects, parseJson, str, strings } from "../shared/json.ts";
import type { Model } from "../types.ts";

/** Keeps the chat models. The flag that would do so is an error on older versions. */
export function parseModels(stdout: string): Model[] | undefined {
  const { models } = obj(parseJson(stdout));
  if (!Array.isArray(models)) return;
  return objects(models).flatMap((model) => {
    const [provider, id] = [str(model.provider), str(model.id)];
    if (!provider || !id || (model.kind ?? "chat") !== "chat") return [];
    return defined({
      provider,
      id,
      name: str(model.name),
      contextWindow: num(model.contextWindow),
      maxOutputTokens: num(model.maxTokens),
      thinking: typeof model.reasoning === "boolean" ? model.reasoning : undefined,
      images: Array.isArray(model.input) ? strings(model.input).includes("image") : undefined,
    });
  });
}
