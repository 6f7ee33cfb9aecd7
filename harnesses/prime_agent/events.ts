// Prime Agent prints Pi's events, but none that says that no retry or continuation follows.
import type { Json, Report, Request } from "../definition.ts";
import { PiParser, type Variant } from "../protocols/pi_events.ts";

const variant: Variant = {
  settles: () => false,
  denied: (output) => /^Tool (?:\S+ not found|execution was blocked)/.test(output),
};

const RESTARTS = new Set<unknown>(["agent_start", "auto_retry_start"]);

export class PrimeAgentParser extends PiParser {
  #idle = false;

  constructor(report: (report: Report) => void, request: Request) {
    super(report, request, variant);
  }

  override event(event: Json): false | void {
    if (event.type === "session_action_update") return this.report({ type: "keepalive" });
    if (event.type === "agent_end") this.#idle = true;
    else if (RESTARTS.has(event.type)) this.#idle = false;
    return super.event(event);
  }

  end(): void {
    if (this.#idle) this.settle();
  }
}
