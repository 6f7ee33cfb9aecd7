// Runs inside Gemini CLI. Its events show neither why a reply ended nor that one was retried, and
// its ACP mode hides the same, so this asks the classes that its core exports.
import type { takeOrders } from "../protocols/preloaded.ts";
import type { Kit } from "../shared/preload.ts";
import type { Core } from "./core.ts";
import type { serveGemini } from "./serve.ts";

export interface PreloadOptions {
  /** Instructions files that are to read as empty. */
  stray: readonly string[];
  /** Whether GEMINI_RESTRICTED_MODE was set only to stop a CLI that does not load this. */
  unlock: boolean;
  /** How long the exit waits for background commands, unless the CLI is stopped first. */
  backgroundMs: number;
  ephemeral?: boolean;
  /** These two make a live process. Its prompts are not sealed. */
  takeOrders?: typeof takeOrders;
  serve?: typeof serveGemini;
}

export async function inGemini(kit: Kit, options: PreloadOptions): Promise<void> {
  const { process, fs, entry, note } = kit;

  /** The CLI exits without flushing, and so loses its answer behind a slow reader. */
  function blockOutput(): void {
    for (const pipe of [process.stdout, process.stderr]) {
      (pipe as { _handle?: { setBlocking?(on: boolean): void } })._handle?.setBlocking?.(true);
    }
  }

  function hideStray(): void {
    const { readFile } = fs.promises;
    fs.promises.readFile = ((path: string, encoding: "utf-8") => {
      if (!options.stray.includes(path)) return readFile(path, encoding);
      note("stray", { path });
      return Promise.resolve("");
    }) as typeof readFile;
    kit.modules.syncBuiltinESMExports();
    if (options.unlock) delete process.env.GEMINI_RESTRICTED_MODE;
  }

  function watchStart({ Config: { prototype: config }, getAllMCPServerStatuses }: Core): void {
    const { initialize } = config;
    config.initialize = async function (...args) {
      // Until now this process could have started another in its place, in a sandbox.
      kit.restore();
      note("ready");
      await initialize.apply(this, args);
      for (const [server, status] of getAllMCPServerStatuses()) {
        if (status !== "connected") note("mcp", { server });
      }
    };
  }

  function watchModel({ GeminiClient: { prototype: client } }: Core): void {
    const { sendMessageStream } = client;
    let sealed = !options.serve;
    client.sendMessageStream = function (parts, ...rest) {
      if (sealed) {
        parts = parts.map((part) => part.text ? { ...part, text: kit.unseal(part.text) } : part);
        // The copy that the session shows to its user.
        if (typeof rest[3] === "string") rest[3] = kit.unseal(rest[3]);
      }
      sealed = false;
      const stream = sendMessageStream.call(this, parts, ...rest);
      return kit.relay(stream, ["retry", "finished", "agent_execution_stopped"]);
    };
  }

  function watchUsage({ StreamJsonFormatter, uiTelemetryService }: Core): void {
    let total: unknown = 0;
    uiTelemetryService.on("update", ({ metrics }) => {
      const stats = StreamJsonFormatter.prototype.convertToStreamStats(metrics);
      if (stats.total_tokens !== total) note("usage", { stats });
      total = stats.total_tokens;
    });
  }

  function watchCommands({ Scheduler: { prototype: scheduler } }: Core): void {
    const killed = /\\nSignal: \w+\\n(Background PIDs|Process Group)|automatically cancelled/;
    const { schedule } = scheduler;
    scheduler.schedule = async function (...args) {
      const calls = await schedule.apply(this, args);
      for (const { status, request, response } of calls) {
        const shell = request.name === "run_shell_command";
        const failed = status !== "success" || response.data?.isError ||
          shell && killed.test(JSON.stringify(response.responseParts));
        if (failed) note("failed", { tool_id: request.callId });
      }
      return calls;
    };
  }

  /** The CLI would kill its background commands as soon as the model has answered. */
  function watchBackground(core: Core): void {
    const { ExecutionLifecycleService: executions, ShellExecutionService: shells } = core;
    const { cleanupAllActiveProcesses } = shells;
    const running = new Map<number, string>();
    let deadline = 0;
    executions?.onBackground?.(({ executionId, label }) => {
      running.set(executionId, label);
      note("background", { commands: [...running.values()] });
      executions.onExit(executionId, () => {
        running.delete(executionId);
        note("background", { commands: [...running.values()] });
      });
    });
    const formatter = core.StreamJsonFormatter.prototype;
    const { emitEvent } = formatter;
    formatter.emitEvent = function (event) {
      if (options.serve) return emitEvent.call(this, event);
      if (event.type === "result" && event.status === "success" && running.size > 0) {
        deadline = Date.now() + options.backgroundMs;
        process.once("SIGTERM", () => deadline = 0);
      }
      const echo = event.role === "user" ? { content: kit.unseal(String(event.content)) } : {};
      emitEvent.call(this, { ...event, ...echo });
    };
    shells.cleanupAllActiveProcesses = async function () {
      while (running.size > 0 && Date.now() < deadline) {
        await new Promise((resolve) => setTimeout(resolve, 50));
      }
      await cleanupAllActiveProcesses?.call(this);
    };
  }

  blockOutput();
  if (options.stray.length > 0) hideStray();
  if (!entry?.pathname.endsWith("/gemini.js")) return;
  // The bundle holds several copies of the core, and its entry names the one in use.
  const name = /"(\.\/dist-\w+\.js)"/.exec(fs.readFileSync(entry, "utf8"))?.[1];
  if (!name) return;
  const core = await kit.load(new URL(name, entry).href) as Core;
  // A release that lacks any of these runs as it is, and the parser warns of that.
  const needed = [
    core.Config?.prototype.initialize,
    core.GeminiClient?.prototype.sendMessageStream,
    core.Scheduler?.prototype.schedule,
    core.StreamJsonFormatter?.prototype.convertToStreamStats,
    core.ShellExecutionService,
    core.ChatRecordingService,
    core.getAllMCPServerStatuses,
    core.uiTelemetryService,
  ];
  if (!needed.every(Boolean)) return;
  for (const watch of [watchModel, watchUsage, watchCommands, watchBackground, watchStart]) {
    watch(core);
  }
  // With no file, the CLI goes on as it does when the disk is full.
  if (options.ephemeral) core.ChatRecordingService.prototype.initialize = () => Promise.resolve();
  options.serve?.(kit, core, options.takeOrders!(kit));
}
