// deno task docs [--check]: writes the manual's pages on the harnesses from their definitions.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { commandFor, factsOf, modesOf, optionsOf } from "../cli/describe.ts";
import { writeFiles } from "../contracts/sandbox.ts";
import { type Harness, listHarnesses } from "../mod.ts";
import { MODE_LABELS, NOT_PROVEN } from "../runner/summary.ts";

const DIR = join(import.meta.dirname!, "..", "docs", "harnesses");
const NOTICE = "<!-- Generated from harnesses/ by `deno task docs`. -->";

function table(heading: string[], rows: string[][]): string {
  return [heading, heading.map(() => "---"), ...rows].map((row) => `| ${row.join(" | ")} |`).join(
    "\n",
  );
}

function index(harnesses: Harness[]): string {
  const yes = (value: unknown) => value ? "yes" : "";
  const rows = harnesses.map((harness) => {
    const { provenVersion, modes, live, models } = harness.definition;
    return [
      `[\`${harness.id}\`](${harness.id}.md)`,
      provenVersion ?? NOT_PROVEN,
      ...[modes.advisor, modes.readOnly, modes.agent, live, harness.streamsText, models].map(yes),
      optionsOf(harness).join(", "),
    ];
  });
  const heading = [
    "Id",
    "Proven on",
    "Advisor",
    "Read-only",
    "Agent",
    "Warm",
    "Streams",
    "Listing",
  ];
  return [
    "# Harnesses",
    table([...heading, "Options"], rows),
    "Warm: `open` and `pool` keep a process waiting. Streams: a one-off run gives text as it is " +
    "written. Every harness takes `schema`.",
    "In the commands on these pages, `{private}` is a folder of the run's own, `{random}` a random " +
    "word and `{system}` the text added to the system prompt. They are the commands for an empty " +
    "project on Linux: your configuration can add flags, which `buildInvocation` shows.",
  ].join("\n\n");
}

function page(harness: Harness): string {
  const { provenVersion, install, limits = [] } = harness.definition;
  return [
    `# ${harness.name}`,
    table(["Id", `\`${harness.id}\``], [
      ["Proven on", provenVersion ?? `${NOT_PROVEN}; its recordings are synthetic`],
      ...install ? [["Install", `\`${install.replaceAll("|", "\\|")}\``]] : [],
      ...factsOf(harness),
    ]),
    "## Commands",
    ...modesOf(harness).map((mode) =>
      `### ${MODE_LABELS[mode]}\n\n\`\`\`sh\n${commandFor(harness, mode)}\n\`\`\``
    ),
    ...limits.length ? ["## Limits", limits.map((limit) => `- ${limit}`).join("\n")] : [],
  ].join("\n\n");
}

const harnesses = listHarnesses();
const pages = Object.fromEntries(
  [["README", index(harnesses)], ...harnesses.map((harness) => [harness.id, page(harness)])]
    .map(([name, text]) => [`${name}.md`, `${NOTICE}\n\n${text}\n`]),
);

if (Deno.args.includes("--check")) {
  const names = new Set([
    ...Object.keys(pages),
    ...[...Deno.readDirSync(DIR)].map(({ name }) => name),
  ]);
  const stale = [...names].filter((name) =>
    !existsSync(join(DIR, name)) || Deno.readTextFileSync(join(DIR, name)) !== pages[name]
  );
  if (stale.length > 0) {
    console.error(`error: run deno task docs; these are stale: ${stale.join(", ")}`);
  }
  Deno.exit(stale.length > 0 ? 1 : 0);
}
if (existsSync(DIR)) Deno.removeSync(DIR, { recursive: true });
writeFiles(DIR, pages);
