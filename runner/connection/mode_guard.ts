import type { Report } from "../../harnesses/definition.ts";
import { show } from "../errors.ts";

const MAX_OPEN_CALLS = 1000;

type ToolReport = Extract<Report, { type: "offered" | "tool_call" | "tool_result" }>;

function breach(what: string): Report {
  const message = `The CLI ${what}, which this mode forbids; check it with "harnesses verify"`;
  return { type: "fatal", error: { kind: "mode", message } };
}

/** Watches all the tool calls of a process, in a turn or not, for one that its mode forbids. */
export class ModeGuard {
  readonly #allowed: readonly string[] | undefined;
  readonly #calls = new Map<string, string>();

  /** `allowed` is the mode's tools, if it restricts them. */
  constructor(allowed: readonly string[] | undefined) {
    this.#allowed = allowed;
  }

  /** The reports to act on in place of this one. */
  check(report: ToolReport): Report[] {
    if (report.type === "tool_result") return this.#result(report);
    if (report.type === "offered") {
      const extra = report.tools.filter((name) => this.#forbids(name));
      return extra.length > 0 ? [breach(`offered the model ${extra.join(", ")}`)] : [];
    }
    if (this.#calls.size >= MAX_OPEN_CALLS) this.#calls.delete(this.#calls.keys().next().value!);
    this.#calls.set(report.id, report.name);
    return [report];
  }

  #result(report: Extract<Report, { type: "tool_result" }>): Report[] {
    const { type, id, output, isError } = report;
    const name = this.#calls.get(id);
    this.#calls.delete(id);
    const forbidden = name !== undefined && this.#forbids(name);
    const result = { type, id, output, isError };
    if (!(report.denied ?? (forbidden && isError))) {
      return forbidden ? [result, breach(`ran ${name}`)] : [result];
    }
    const message = `A call to ${name ?? "a tool"} was denied: ${show(output)}`;
    return [{ ...result, denied: true }, { type: "warning", message }];
  }

  #forbids(tool: string): boolean {
    return this.#allowed?.includes(tool) === false;
  }
}
