// The parts of the Agent Client Protocol that are the same for every agent.
import type { Json, Message } from "../definition.ts";
import { obj, objects, str } from "../shared/json.ts";
import type { RunError } from "../types.ts";

const EARLY_STOPS = new Map<unknown, string>([
  ["cancelled", "The CLI cancelled the turn, as it does when a tool call needs an approval"],
  ["max_tokens", "The answer reached the model's output limit"],
  ["max_turn_requests", "The turn reached its limit of model requests"],
  ["refusal", "The model or its content filter stopped the answer"],
]);

/** An agent looks for a command in the first block only, so an empty one goes before a slash. */
export function contentBlocks({ prompt, images }: Message): Json[] {
  const texts = /^[\s\u0085]*\//.test(prompt) ? ["", prompt] : [prompt];
  return [
    ...texts.map((text) => ({ type: "text", text: text.toWellFormed() })),
    ...images.map((image) => ({ type: "image", mimeType: image.mediaType, data: image.base64 })),
  ];
}

/** Why a turn with this `stopReason` has no whole answer, if it has none. */
export function stopError(stopReason: unknown): RunError | undefined {
  const message = EARLY_STOPS.get(stopReason);
  return message ? { kind: "incomplete", message } : undefined;
}

/** The text in a tool call's update. */
export function toolOutput(update: Json): string {
  return objects(update.content).flatMap(({ content }) => str(obj(content).text) ?? []).join("\n");
}

/** Answers a request for permission. Agents have their own ids, so the option is found by kind. */
export function choosePermission({ options }: Json, kind: "allow_once" | "reject_once"): Json {
  const optionId = objects(options).find((option) => option.kind === kind)?.optionId;
  return { outcome: optionId ? { outcome: "selected", optionId } : { outcome: "cancelled" } };
}
