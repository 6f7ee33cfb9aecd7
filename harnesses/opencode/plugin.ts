// A plugin for one run. Its functions are written to a file as text and run inside OpenCode, so
// each may use only its parameters and the runtime's globals.
import type * as FileSystem from "node:fs";
import type { Json } from "../definition.ts";
import { fits } from "./config.ts";
import { gate, type GateSettings } from "./gate.ts";
import { serve, type ServerSettings, type TurnState } from "./server.ts";

export interface PluginSettings {
  hasImages: boolean;
  /** Variables that were meant for OpenCode's start alone, and their own values. */
  restore: Readonly<Record<string, string | null>>;
  /** The caller's inline configuration, for an OpenCode that the agent starts. */
  inline: string;
  gate?: GateSettings;
  server?: ServerSettings;
}

interface ChatParams {
  sessionID: string;
  model: { id: string; variants?: Json; capabilities?: { input?: { image?: boolean } } };
  message: { model?: { variant?: string } };
}

interface BusEvent {
  properties?: { part?: { type: string; sessionID: string } };
}

/** OpenCode exits without waiting for its output, and loses what did not fit in the pipe. */
function blockingWriter(fs: typeof FileSystem): (chunk: string | Uint8Array) => boolean {
  const pause = new Int32Array(new SharedArrayBuffer(4));
  return (chunk) => {
    const bytes = typeof chunk === "string" ? new TextEncoder().encode(chunk) : chunk;
    for (let written = 0; written < bytes.length;) {
      try {
        written += fs.writeSync(1, bytes, written);
      } catch (error) {
        if ((error as { code?: string }).code !== "EAGAIN") throw error;
        Atomics.wait(pause, 0, 0, 1);
      }
    }
    return true;
  };
}

/** The hooks of every mode, which say what OpenCode's own events leave out. */
function observe(settings: PluginSettings, state: TurnState, tell: (news: Json) => void) {
  return {
    "chat.message"({ sessionID }: { sessionID: string }): void {
      state.session ??= sessionID;
    },
    "chat.params"({ sessionID, model, message }: ChatParams): void {
      if (sessionID !== state.session) return;
      const effort = message.model?.variant;
      if (effort && effort !== "default" && model.variants && !model.variants[effort]) {
        const known = Object.keys(model.variants).join(", ") || "none";
        tell({ warning: `The model ${model.id} has no effort "${effort}"; it has ${known}` });
      }
      if (state.hasImages && model.capabilities?.input?.image === false) {
        const refusal = `The model ${model.id} takes no images; choose another, or list "image" ` +
          "in its modalities.input";
        tell({ refusal });
        throw new Error(refusal);
      }
    },
    "shell.env"(_: unknown, { env }: { env: Record<string, string> }): void {
      env.OPENCODE_CONFIG_CONTENT ??= settings.inline;
    },
    event({ event }: { event: BusEvent }): void {
      const part = event.properties?.part;
      if (part?.type === "step-finish" && part.sessionID !== state.session) tell({ step: part });
    },
  };
}

export function pluginSource(settings: PluginSettings): string {
  return `import fs from "node:fs";
import path from "node:path";
import readline from "node:readline";

const settings = JSON.parse(${JSON.stringify(JSON.stringify(settings))});
const write = (${blockingWriter})(fs);
const tell = (news) => write(JSON.stringify({ type: "harnesses", ...news }) + "\\n");

process.stdout.write = (chunk, ...rest) => {
  write(chunk);
  rest.find((argument) => typeof argument === "function")?.();
  return true;
};
for (const [name, value] of Object.entries(settings.restore)) {
  if (value === null) delete process.env[name];
  else process.env[name] = value;
}

export default async ({ client, directory, worktree }) => {
  const state = { hasImages: settings.hasImages };
  const hooks = {
    ...(${observe})(settings, state, tell),
    ...settings.gate && (${gate})(settings.gate, {
      directory, worktree, fs, path, tell, fits: ${fits}, parseYaml: Bun.YAML.parse,
    }),
  };
  if (!settings.server) return hooks;

  const server = (${serve})(settings.server, { client, directory, state, tell });
  const log = process.stderr.write.bind(process.stderr);
  process.stderr.write = (chunk, ...rest) => {
    tell({ log: String(chunk).trimEnd() });
    return log(chunk, ...rest);
  };
  // The command asks for its prompt when all is loaded, and waits for that from then on.
  Bun.stdin.text = async () => {
    await server.run({
      [Symbol.asyncIterator]: () =>
        readline.createInterface({ input: process.stdin })[Symbol.asyncIterator](),
    });
    await new Promise(() => {});
  };
  return {
    ...hooks,
    event(input) {
      hooks.event(input);
      server.event(input.event);
    },
    // Ours is the last plugin, so the user's have had their turn.
    dispose: () => process.exit(0),
  };
};
`;
}
