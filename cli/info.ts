import { terminalWidth } from "../runner/runtime/stdio.ts";
import { MODE_LABELS, NOT_PROVEN, summarize } from "../runner/summary.ts";
import { commandFor, factsOf, modesOf } from "./describe.ts";
import { resolveIds } from "./ids.ts";
import { say } from "./output.ts";

export async function info(id: string): Promise<number> {
  const [{ harness }] = resolveIds([id]);
  const { path, version, install, provenVersion } = await summarize(harness);
  say(`${harness.name} (${harness.id})`, "bold");
  const facts = [
    [
      "Installed",
      path ? `${version ?? "unknown version"} at ${path}` : `no${install ? `: ${install}` : ""}`,
    ],
    ["Proven on", provenVersion ?? NOT_PROVEN],
    ...factsOf(harness),
  ];
  for (const [label, value] of facts) say(`  ${label.padEnd(22)} ${value}`);
  for (const mode of modesOf(harness)) {
    say(`\n${MODE_LABELS[mode]}`, "bold");
    say(`  ${commandFor(harness, mode)}`);
  }
  const { limits = [] } = harness.definition;
  if (limits.length > 0) say("\nLimits", "bold");
  const width = (terminalWidth("stdout") ?? 100) - 4;
  const line = new RegExp(`\\S(.{0,${Math.max(width, 20) - 1}}(?= |$)|\\S*)`, "g");
  for (const limit of limits) say(`  - ${limit.match(line)?.join("\n    ")}`);
  return 0;
}
