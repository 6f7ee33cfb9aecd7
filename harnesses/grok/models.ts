import type { Model } from "../types.ts";

const ROW = /^([*-]) (.+?)(?: \(default\))?$/;

/** Reads the rows under the heading. A star marks the default. */
export function parseModels(stdout: string): Model[] | undefined {
  const [, rows] = stdout.split(/^Available models:/m);
  return rows?.split("\n").flatMap((line) => {
    const [, mark, id] = ROW.exec(line.trim()) ?? [];
    return id ? { provider: "xai", id, default: mark === "*" } : [];
  });
}
