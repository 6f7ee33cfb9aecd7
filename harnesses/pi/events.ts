// What Pi has that its forks do not.
import type { Host, Json, Report, Request } from "../definition.ts";
import { PiParser, type Variant } from "../protocols/pi_events.ts";
import { swallowedError } from "../protocols/pi_message.ts";
import { RpcParser } from "../protocols/pi_rpc.ts";
import { obj } from "../shared/json.ts";
import { leavesSeed } from "./sessions.ts";

/** Failures of calls that were never started, and of Pi's own tools on versions that time none. */
const NOT_REFUSED =
  /^(Validation failed|Operation aborted|E[A-Z]+: |Could not |Path not found|Offset \d)|^Command (exited with|timed out|aborted)/m;

const variant: Variant = {
  settles: ({ type }) => type === "agent_settled",
  // An extension that blocks a call words the reason itself, but only a call that ran is timed.
  denied: (output, { durationMs }) => durationMs === undefined && !NOT_REFUSED.test(output),
};

export class PrintParser extends PiParser {
  #opened = false;
  #ran = false;
  #notice: string | undefined;

  constructor(report: (report: Report) => void, request: Request) {
    super(report, request, variant);
  }

  override event(event: Json): false | void {
    this.#opened ||= event.type === "session";
    this.#ran ||= event.type === "agent_start";
    return super.event(event);
  }

  override stderr(line: string): void {
    if (line.trim()) this.#notice = line;
    super.stderr(line);
  }

  end(): void {
    // Any other line on stderr may be Pi's own error, which the runner reports with its exit code.
    const hooks = this.#notice === undefined || this.#notice.startsWith("Warning: ");
    if (this.#opened && !this.#ran && hooks) this.settle(swallowedError(this.#notice));
  }
}

export class PiRpcParser extends RpcParser {
  /** The process began on a private session, which would be lost with the private folder. */
  readonly #seeded: boolean;

  constructor(report: (report: Report) => void, request: Request, host: Host) {
    super(report, request, variant);
    this.#seeded = leavesSeed(request, host);
  }

  override start(): void {
    if (this.#seeded) this.reset();
    else super.start();
  }

  reset(): void {
    this.send({ type: "new_session" });
  }

  override event(event: Json): false | void {
    if (event.command !== "new_session" || event.success !== true) return super.event(event);
    if (obj(event.data).cancelled) this.fail("An extension refused to begin a new session");
    else super.start();
  }
}
