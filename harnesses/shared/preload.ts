// Runs a function of ours inside Gemini CLI or Qwen Code, for what no flag gives and no event
// shows. It travels as source text, so it may use nothing but its arguments and the language.
import type * as fs from "node:fs";
import type * as modules from "node:module";
import type * as url from "node:url";
import type { Json } from "../definition.ts";
import type { Environment } from "../types.ts";
import { unseal } from "./gemini_family.ts";

/** The `type` of the lines that a preload adds to the CLI's events. */
export const NOTE = "harnesses";

/** What the model's client yields, in both CLIs. */
export interface ClientEvent {
  type: string;
  value?: unknown;
}

export type ClientStream = AsyncGenerator<ClientEvent, unknown>;

interface Platform {
  process: NodeJS.Process;
  fs: typeof fs;
  modules: typeof modules;
  url: typeof url;
  load(url: string): Promise<unknown>;
  unseal(text: string): string;
}

/** What a preload works with. */
export interface Kit extends Platform {
  /** The script that Node was started on. It need not be the CLI. */
  entry: URL | undefined;
  /** Gives the commands that the CLI starts the NODE_OPTIONS that they would have had. */
  restore(): void;
  /** Adds a line to the CLI's events. */
  note(name: string, fields?: Json): void;
  /** Passes a stream on, with a note for its start and for each event of these types. */
  relay(stream: ClientStream, types: readonly string[]): ClientStream;
}

function makeKit(platform: Platform, type: string, nodeOptions: string | null): Kit {
  const { process, fs, url } = platform;
  // The CLI puts its own function here, which holds output back.
  const write = process.stdout.write.bind(process.stdout);
  const printsEvents = process.argv.includes("stream-json");
  // A client calls itself to go on after a hook, and so one event can pass twice.
  const noted = new WeakSet<object>();
  const script = process.argv[1] ?? "";

  function note(name: string, fields?: Json): void {
    if (printsEvents) write(`${JSON.stringify({ type, note: name, ...fields })}\n`);
  }

  return {
    ...platform,
    entry: fs.existsSync(script) ? url.pathToFileURL(fs.realpathSync(script)) : undefined,
    restore() {
      if (nodeOptions === null) delete process.env.NODE_OPTIONS;
      else process.env.NODE_OPTIONS = nodeOptions;
    },
    note,
    async *relay(stream, types) {
      note("request");
      try {
        while (true) {
          const next = await stream.next();
          if (next.done) return next.value;
          if (types.includes(next.value.type) && !noted.has(next.value)) {
            noted.add(next.value);
            note(next.value.type, { value: next.value.value });
          }
          yield next.value;
        }
      } finally {
        await stream.return(undefined);
      }
    },
  };
}

/** Options as source text. Unlike in JSON, a value may be a function. */
function sourceOf(options: object): string {
  const fields = Object.entries(options).map(([name, value]) =>
    `${name}: ${typeof value === "function" ? value : JSON.stringify(value)}`
  );
  return `{ ${fields.join(", ")} }`;
}

/** The variables that have Node call `main` with `options` before it starts the CLI. */
export function preload<Options extends object>(
  main: (kit: Kit, options: Options) => unknown,
  options: Options,
  nodeOptions: string | undefined,
): Environment {
  const platform = `{ process, fs, modules, url, load: (url) => import(url), unseal: ${unseal} }`;
  const source = [
    'import fs from "node:fs";',
    'import modules from "node:module";',
    'import url from "node:url";',
    `const kit = (${makeKit})(${platform}, "${NOTE}", ${JSON.stringify(nodeOptions ?? null)});`,
    `await (${main})(kit, ${sourceOf(options)});`,
  ].join("\n");
  // A file would not be there in the CLI's container.
  const flag = `--import=data:text/javascript;base64,${Buffer.from(source).toString("base64")}`;
  return { NODE_OPTIONS: nodeOptions ? `${nodeOptions} ${flag}` : flag };
}
