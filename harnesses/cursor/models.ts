import type { Model } from "../types.ts";

const ROW = /^(\S+) - (.+)$/;
const MARKS = /\(((?:current|default)(?:, (?:current|default))?)\)$/;
// deno-lint-ignore no-control-regex
const INVISIBLE = /\x1b\[[\d;?]*[A-Za-z]|\u200b/g;

/** Reads rows of `id - Label`, which may end in `(current, default)`. */
export function parseModels(stdout: string): Model[] | undefined {
  const text = stdout.replace(INVISIBLE, "");
  if (!/^(Available models|No models available)/m.test(text)) return;
  const rows = text.split("\n").flatMap((line) => {
    const [, id, label] = ROW.exec(line.trim()) ?? [];
    if (!id) return [];
    return { id, name: label.replace(MARKS, "").trim(), marks: MARKS.exec(label)?.[1] ?? "" };
  });
  // A run that names no model gets the user's current one.
  const marked = (mark: string) => rows.find(({ marks }) => marks.includes(mark));
  const chosen = marked("current") ?? marked("default");
  return rows.map(({ id, name }) => ({ provider: "cursor", id, name, default: id === chosen?.id }));
}
