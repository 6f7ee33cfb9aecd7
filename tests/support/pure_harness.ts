// Drives a definition's pure functions with no process and no disk.
import { resolve, sep } from "node:path";
import type { Host, Json, Parser, Report, Request } from "../../harnesses/definition.ts";

export const HOME: string = resolve("/home/user");
export const PROJECT: string = resolve("/project");
export const SESSION = "01a2e080-5c1d-7e42-8b37-6f0a9d24c7e1";

export function request(more: Partial<Request> = {}): Request {
  const rest = { trustProject: false, addDirs: [], dir: resolve("/private"), nonce: "nonce" };
  return { mode: "agent", cwd: PROJECT, os: "linux", ...rest, ...more };
}

/** A machine that holds `files`, by absolute path. Objects are stored as JSON. */
export function hostWith(
  files: Record<string, string | Json> = {},
  env: Record<string, string> = {},
): Host {
  const texts = new Map(
    Object.entries(files).map((
      [path, content],
    ) => [resolve(path), typeof content === "string" ? content : JSON.stringify(content)]),
  );
  const list = (dir: string) =>
    [...texts.keys()].filter((path) => path.startsWith(dir + sep))
      .map((path) => path.slice(dir.length + 1).split(sep)[0]);
  return {
    env: (name) => env[name],
    home: () => HOME,
    read: (path) => texts.get(path),
    list,
    realPath: (path) => texts.has(path) || list(path).length > 0 ? path : undefined,
  };
}

export interface Listener<P> {
  parser: P;
  /** Gives the parser events, and lines of stderr as strings. */
  feed(...lines: (Json | string)[]): void;
  /** The reports of one type so far. */
  of<T extends Report["type"]>(type: T): Extract<Report, { type: T }>[];
}

export function listen<P extends Parser>(
  dialect: { parser?(report: (report: Report) => void, request: Request, host: Host): P },
  more?: Partial<Request>,
  host: Host = hostWith(),
): Listener<P> {
  const reports: Report[] = [];
  const parser = dialect.parser!((report) => reports.push(report), request(more), host);
  return {
    parser,
    feed: (...lines) =>
      lines.forEach((line) =>
        typeof line === "string" ? parser.stderr?.(line) : parser.event(line)
      ),
    of: (type) => reports.filter((report) => report.type === type) as never,
  };
}

/** The end of a model's message, in Pi's format. */
export const piMessage = (text: string, more: Json = {}): Json => ({
  type: "message_end",
  message: { role: "assistant", content: [{ type: "text", text }], stopReason: "stop", ...more },
});

/** A failed tool call, in Pi's format. */
export const piToolError = (text: string, more: Json = {}): Json => ({
  type: "tool_execution_end",
  isError: true,
  result: { content: [{ type: "text", text }] },
  ...more,
});
