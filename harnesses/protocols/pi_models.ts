import { defined } from "../shared/json.ts";
import type { Model } from "../types.ts";

const HEADER = /^provider +model +context +max-out +thinking +images\b/;
const SCALES: Readonly<Record<string, number>> = { "": 1, K: 1e3, M: 1e6 };

function tokens(cell: string): number | undefined {
  const [, figure, unit] = /^(\d+(?:\.\d+)?)([KM]?)$/.exec(cell) ?? [];
  return figure ? Math.round(Number(figure) * SCALES[unit]) : undefined;
}

/** Reads Pi's table. An id can hold a space, so cells part at two. */
export function parseModelTable(stdout: string): Model[] | undefined {
  const lines = stdout.split("\n").map((line) => line.trim());
  const header = lines.findIndex((line) => HEADER.test(line));
  if (header < 0) return /^No models (matching|available)/m.test(stdout) ? [] : undefined;
  return lines.slice(header + 1).flatMap((line) => {
    const [provider, ...cells] = line.split(/ {2,}/);
    const [context, output, thinking, images] = cells.splice(-4);
    if (cells.length === 0 || !/^(yes|no)$/.test(images)) return [];
    return defined({
      provider,
      id: cells.join("  "),
      contextWindow: tokens(context),
      maxOutputTokens: tokens(output),
      thinking: thinking === "yes",
      images: images === "yes",
    });
  });
}
