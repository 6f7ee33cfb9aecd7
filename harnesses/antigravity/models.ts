import type { Model } from "../types.ts";

/** An id, then a display name: after a tab in a pipe, and after padding on a terminal. */
const ROW = /^([^\s:]+)(?:\t| {2,})\S/gm;

export function parseModels(stdout: string): Model[] | undefined {
  const models = [...stdout.matchAll(ROW)].map(([, id]) => ({ provider: "google", id }));
  return models.length > 0 ? models : undefined;
}
