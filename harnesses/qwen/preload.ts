// Runs inside Qwen Code, which has no way to take a prompt as plain text but its slower ACP mode,
// and none to take a system prompt but an argument. It wraps modules that the CLI loads late.
import type { ModuleHooks } from "node:module";
import type { Json } from "../definition.ts";
import type { takeOrders } from "../protocols/preloaded.ts";
import type { ClientStream, Kit } from "../shared/preload.ts";
import type { serveQwen, Session, Turns } from "./serve.ts";

interface Config extends Session {
  appendSystemPrompt?: string;
  getLlmClient(): {
    refreshSystemInstruction(): Promise<void>;
    sendMessageStream(...args: unknown[]): ClientStream;
  };
}

type Run = (
  config: Config,
  settings: unknown,
  input: string,
  promptId: string,
  options?: { promptFollows?: boolean },
) => Promise<number>;

export interface PreloadOptions {
  /** The file that holds the text to add to the system prompt. */
  systemFile?: string;
  /** These two make a live process. Its prompts are not sealed. */
  takeOrders?: typeof takeOrders;
  serve?: typeof serveQwen;
}

export function inQwen(kit: Kit, { systemFile, takeOrders, serve }: PreloadOptions): void {
  const { process, fs, modules, entry, note } = kit;
  const CHUNKS = {
    runNonInteractive: "nonInteractiveCli",
    handleAtCommand: "atCommandProcessor",
    handleSlashCommand: "nonInteractiveCliCommands",
  };
  const wrapped = new Set<keyof typeof CHUNKS>();
  let latestPrompt = "";

  /** Wraps an export of one of those chunks, for all that import it from now on. */
  function wrap<Export>(
    name: keyof typeof CHUNKS,
    wrapper: (real: Export, chunk: Json) => Export,
  ): ModuleHooks {
    wrapped.add(name);
    const key = `harnesses.${name}`;
    Reflect.set(globalThis, Symbol.for(key), wrapper);
    return modules.registerHooks({
      resolve(specifier, context, next) {
        const found = next(specifier, context);
        if (!specifier.startsWith(`./${CHUNKS[name]}-`)) return found;
        const from = `from ${JSON.stringify(found.url)}`;
        const source = `export * ${from}; import * as real ${from}; ` +
          `export const ${name} = globalThis[Symbol.for("${key}")](real.${name}, real);`;
        return { url: `data:text/javascript,${encodeURIComponent(source)}`, format: "module" };
      },
    });
  }

  function keepAsText(prompt: string): void {
    latestPrompt = prompt;
    if (prompt.includes("@") && !wrapped.has("handleAtCommand")) {
      wrap<(input: { query: string }) => unknown>(
        "handleAtCommand",
        () => ({ query }) => ({ processedQuery: [{ text: query }], shouldProceed: true }),
      );
    }
    if (prompt.trimStart().startsWith("/") && !wrapped.has("handleSlashCommand")) {
      wrap<(query: string, ...rest: unknown[]) => unknown>(
        "handleSlashCommand",
        (real) => (query, ...rest) =>
          query === latestPrompt ? { type: "no_command" } : real(query, ...rest),
      );
    }
  }

  /** The result counts the whole session. The CLI's meter has each request, but is not exported. */
  function watchUsage(): void {
    function count(update: unknown): void {
      const { event = {} } = update as { event?: Json };
      if (!String(event["event.name"]).endsWith("api_response")) return;
      // It follows the answer, and would be counted for this turn, the next or none by chance.
      if (String(event.prompt_id).includes("memory-extractor")) return;
      const { input_token_count, cached_content_token_count, output_token_count } = event;
      note("usage", { input_token_count, cached_content_token_count, output_token_count });
    }

    const emitter = process.getBuiltinModule("node:events").prototype;
    const { emit } = emitter;
    emitter.emit = function (name, ...args) {
      if (name === "update" && "getMetricsForSession" in this) {
        emitter.emit = emit;
        emitter.on.call(this, name, count);
      }
      return emit.call(this, name, ...args);
    };
  }

  async function start(config: Config): Promise<void> {
    kit.restore();
    const client = config.getLlmClient();
    if (systemFile) {
      const system = fs.readFileSync(systemFile, "utf8");
      config.appendSystemPrompt = [system, config.appendSystemPrompt].filter(Boolean).join("\n\n");
      await client.refreshSystemInstruction();
    }

    let idle = false;
    const { sendMessageStream } = client;
    client.sendMessageStream = function (...args) {
      idle = false;
      const stream = sendMessageStream.apply(this, args);
      return kit.relay(stream, ["finished", "user_prompt_submit_blocked"]);
    };

    // The CLI asks this once it has nothing else to do, and holds its result back for ten minutes.
    const shells = config.getBackgroundShellRegistry();
    const { hasRunningEntries } = shells;
    shells.hasRunningEntries = function () {
      const running = hasRunningEntries.call(this);
      if (running && !idle) note("idle");
      idle = running;
      return running;
    };

    watchUsage();
    note("ready");
  }

  function wrapRun(): void {
    let started: Promise<void> | undefined;
    const hooks = wrap<Run>(
      "runNonInteractive",
      (run, chunk) => async (config, settings, input, promptId, options) => {
        if (!started) {
          hooks.deregister();
          started = start(config);
        }
        await started;
        // A turn that a hook puts first is not ours.
        if (options?.promptFollows) return run(config, settings, input, promptId, options);
        function runAsText(prompt: string, id: string, options?: object): Promise<number> {
          keepAsText(prompt);
          return run(config, settings, prompt, id, options);
        }
        if (serve && orders) {
          const Interruption = chunk.TurnInterruptedError as Turns["Interruption"];
          await serve(kit, { session: config, promptId, Interruption, run: runAsText }, orders);
          return 0;
        }
        // The CLI adds a blank line to what it read.
        return runAsText(kit.unseal(input.replace(/\n\n$/, "")), promptId, options);
      },
    );
  }

  // The CLI may start itself anew, so its first hooks and servers inherit this preload too.
  const chunks = entry && new URL("chunks", entry);
  if (!chunks || !fs.existsSync(chunks) || !modules.registerHooks) return;
  // With any of them missing, an unsealed prompt could attach a file or run a command.
  const names = fs.readdirSync(chunks);
  if (!Object.values(CHUNKS).every((chunk) => names.some((name) => name.startsWith(`${chunk}-`)))) {
    return;
  }
  const orders = takeOrders?.(kit);
  // A hook slows every import, so it is put in once the prompt has been read. In its sandbox, the
  // CLI gets the prompt as an argument.
  if (process.env.SANDBOX) wrapRun();
  else process.stdin.once("end", wrapRun);
}
