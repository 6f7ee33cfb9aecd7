import type { Model } from "../types.ts";

/** Reads lines of `provider/id`. An id can hold slashes and spaces. */
export function parseModels(stdout: string): Model[] | undefined {
  // A last line with no end was cut off as the CLI exited.
  if (/[^\n]$/.test(stdout)) return;
  const models = stdout.split("\n").flatMap((line) => {
    const [, provider, id] = /^([^\s/]+)\/(.+)$/.exec(line.trimEnd()) ?? [];
    return id ? { provider, id } : [];
  });
  return models.length > 0 || !stdout.trim() ? models : undefined;
}
