// The plugin's part in a process that serves many turns. It does for each prompt what `opencode run`
// does for one, and prints the same lines. OpenCode's ACP would open a port, run a prompt that starts
// with a slash, and hide a cut answer. `serve` runs inside OpenCode, and may use only its parameters.
import type { Json } from "../definition.ts";

export interface ServerSettings {
  agent?: string;
  model?: string;
  variant?: string;
  resume?: string;
  /** Whether to approve what a rule asks about. */
  approves: boolean;
}

/** What a turn shares with the plugin's other hooks. */
export interface TurnState {
  session?: string;
  hasImages: boolean;
}

/** One line of stdin. */
export type Command =
  | { type: "prompt"; text: string; files: readonly Json[] }
  | { type: "interrupt" }
  | { type: "reset" };

type Call = (
  options?: Json,
) => Promise<{ data?: { id: string; directory: string }; error?: unknown }>;

interface ServerContext {
  client: {
    session: Record<"create" | "get" | "prompt" | "abort", Call>;
    config: { providers: Call };
    tool: { ids: Call };
    instance: { dispose: Call };
    postSessionIdPermissionsPermissionId: Call;
  };
  directory: string;
  state: TurnState;
  tell(news: Json): void;
}

interface Part {
  id: string;
  type: string;
  sessionID: string;
  state?: { status: string };
  time?: { end?: number };
}

interface BusEvent {
  type: string;
  properties: {
    id?: string;
    sessionID?: string;
    part?: Part;
    partID?: string;
    delta?: string;
    error?: unknown;
  };
}

export function serve(settings: ServerSettings, { client, directory, state, tell }: ServerContext) {
  const print = (type: string, more: Json) => tell({ type, sessionID: state.session, ...more });
  const [providerID, ...names] = settings.model?.split("/") ?? [];
  const model = providerID ? { providerID, modelID: names.join("/") } : undefined;
  /** Stands for the turn in hand. */
  let turn: symbol | undefined;
  /** The part that the model is writing its text into. */
  let textId: string | undefined;

  function lineType({ type, state, time }: Part): string | undefined {
    if (type === "step-start" || type === "step-finish") return type.replace("-", "_");
    if (type === "tool" && /^(completed|error)$/.test(state?.status ?? "")) return "tool_use";
    if ((type === "text" || type === "reasoning") && time?.end) return type;
  }

  async function open(): Promise<Json> {
    // These are loaded on first use, which would otherwise fall to the first prompt.
    await Promise.all([client.config.providers(), client.tool.ids()]);
    if (!settings.resume) return { ready: true };
    const { data } = await client.session.get({ path: { id: settings.resume } });
    if (!data) return { failure: "Session not found" };
    if (data.directory !== directory) return { elsewhere: data.directory };
    state.session = data.id;
    return { ready: true, sessionID: data.id };
  }

  /** A session is made for its first prompt, so that an unused process leaves none behind. */
  async function ask(text: string, files: readonly Json[]): Promise<unknown> {
    if (!state.session) {
      const permission = ["question", "plan_enter", "plan_exit"]
        .map((permission) => ({ permission, pattern: "*", action: "deny" }));
      const title = text.slice(0, 50).toWellFormed();
      const { data, error } = await client.session.create({ body: { title, permission } });
      if (!data) return error;
      state.session = data.id;
      tell({ sessionID: data.id });
    }
    state.hasImages = files.length > 0;
    const { agent, variant } = settings;
    const body = { agent, model, variant, parts: [...files, { type: "text", text }] };
    return (await client.session.prompt({ path: { id: state.session }, body })).error;
  }

  async function play(text: string, files: readonly Json[]): Promise<void> {
    turn = Symbol();
    const error = await ask(text, files).catch((error) => ({ data: { message: String(error) } }));
    if (error) print("error", { error });
    turn = undefined;
    tell({ done: true });
  }

  /** An abort does nothing to a prompt that OpenCode has not taken up yet, so it is repeated. */
  async function interrupt(): Promise<void> {
    const stopped = turn;
    while (stopped && turn === stopped) {
      if (state.session) await client.session.abort({ path: { id: state.session } });
      await new Promise((resolve) => setTimeout(resolve, 20));
    }
  }

  return {
    async run(lines: AsyncIterable<string>): Promise<void> {
      tell(await open());
      for await (const line of lines) {
        const command: Command = JSON.parse(line);
        if (command.type === "prompt") play(command.text, command.files);
        else if (command.type === "interrupt") await interrupt();
        else {
          state.session = undefined;
          tell({ ready: true });
        }
      }
      await client.instance.dispose();
    },
    event({ type, properties: { id, sessionID, part, partID, delta, error } }: BusEvent): void {
      if (type === "permission.asked") {
        client.postSessionIdPermissionsPermissionId({
          path: { id: sessionID, permissionID: id },
          body: { response: settings.approves ? "once" : "reject" },
        });
      } else if (type === "session.error" && error && turn && sessionID === state.session) {
        print("error", { error });
      } else if (
        type === "message.part.updated" && part && turn && part.sessionID === state.session
      ) {
        if (part.type === "text") textId = part.id;
        const line = lineType(part);
        if (line) print(line, { part });
      } else if (type === "message.part.delta" && turn && partID === textId) tell({ delta });
    },
  };
}
