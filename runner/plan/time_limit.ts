// A pattern can backtrack for years on one sentence, and no timer fires while it does. Only the
// engine's own watchdog can stop it, and that reaches any code that a script calls.
import { createContext, Script } from "node:vm";

const call = new Script("work()");
const context = createContext({});

/** The time that some calls may hold the thread between them. */
export class TimeLimit {
  readonly seconds = 2;
  /** Whether a call was stopped. */
  passed = false;
  #spentMs = 0;

  /** Calls `work`, and throws if the time runs out before it returns. */
  run<T>(work: () => T): T {
    const timeout = Math.max(1, Math.ceil(this.seconds * 1000 - this.#spentMs));
    const began = performance.now();
    context.work = work;
    try {
      return call.runInContext(context, { timeout });
    } catch (error) {
      this.passed = Object(error).code === "ERR_SCRIPT_EXECUTION_TIMEOUT";
      throw error;
    } finally {
      context.work = undefined;
      this.#spentMs += performance.now() - began;
    }
  }
}
