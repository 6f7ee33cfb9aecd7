// Grok's flags for the system prompt take their text as an argument, which every user of the
// machine can see. So the text goes in an agent file or the protocol, or else with the prompt.
import type { Host, Request } from "../definition.ts";
import { obj, str } from "../shared/json.ts";
import { mentionDirs } from "../shared/paths.ts";
import { userFile } from "./home.ts";
import type { Instructions } from "./instructions.ts";
import { DEFAULT_AGENT } from "./modes.ts";
import { SavedSession } from "./session.ts";

/** All that we add to the system prompt. */
export function additions(instructions: Instructions, request: Request): string[] {
  return [instructions.text, mentionDirs(request), request.system].flatMap((text) => text || []);
}

/** Those of `texts` that the session lacks. A change of model resets its system prompt. */
export function lacking(texts: readonly string[], request: Request, host: Host): string[] {
  if (!request.resume || texts.length === 0) return [...texts];
  const session = new SavedSession(request, host);
  let history = session.read("chat_history.jsonl");
  if (request.model && request.model !== session.summary.current_model_id) {
    history = history.slice(history.indexOf("\n") + 1);
  }
  // A shield may have gone into the text when it was sent.
  history = history.replaceAll("\u2060", "");
  return texts.filter((text) => !history.includes(JSON.stringify(text.trim()).slice(1, -1)));
}

/** Adds `texts` to a prompt, in the form in which Grok adds its own instructions. */
export function withReminder(prompt: string, texts: readonly string[]): string {
  if (texts.length === 0) return prompt;
  const body = ["These instructions hold for the rest of the session:", ...texts].join("\n\n");
  return `${prompt}\n\n<system-reminder>\n${body}\n</system-reminder>`;
}

/** Whether the user chose an agent, which ours would replace. */
export function hasOwnAgent(request: Request, host: Host): boolean {
  const config = userFile("config.toml", request, host);
  const { name, definition } = obj(config.agent);
  const model = request.model ?? str(obj(config.models).default) ?? "";
  const { agent_type } = obj(obj(config.model)[model]);
  const chosen = [host.env("GROK_AGENT"), name, definition, agent_type];
  return chosen.some((agent) => agent && agent !== DEFAULT_AGENT) ||
    (request.extraArgs ?? []).some((arg) => /^--agent($|=)/.test(arg));
}

/** Grok's default agent with more to its prompt, and without the searches that are `off`. */
export function agentFile(texts: readonly string[], off: readonly string[]): string {
  const fields = [`name: ${DEFAULT_AGENT}`, "description: Grok Build"];
  // The body is a template.
  const body = texts.join("\n\n").replace(/\$(?=\{[{%#])/g, () => "${{ '$' }}");
  return ["---", ...fields, ...off.map((search) => `${search}: false`), "---", body].join("\n");
}
