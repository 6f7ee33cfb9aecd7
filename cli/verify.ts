import {
  type HarnessReport,
  verify as runVerify,
  type VerifyOptions,
  type VerifyReport,
} from "../contracts/verify.ts";
import { MODE_LABELS } from "../runner/summary.ts";
import { interruption } from "./failures.ts";
import { resolveIds } from "./ids.ts";
import { note, printJson, say, table } from "./output.ts";
import { StatusLine } from "./view.ts";

const STYLES = { pass: "green", fail: "red", skipped: "dim" } as const;
/** The way and the place that go without saying. */
const USUAL = ["oneOff", "root"];

function printDetails({ id, cases }: HarnessReport): void {
  for (
    const { name, mode, way, place, reason } of cases.filter(({ status }) => status === "fail")
  ) {
    const how = [MODE_LABELS[mode], way, place].filter((word) => !USUAL.includes(word));
    say(`FAIL ${id} ${name} (${how.join(", ")})`, "red");
    say(`  ${reason!.replaceAll("\n", "\n  ")}`);
  }
  const skipped = Map.groupBy(
    cases.filter(({ status }) => status === "skipped"),
    ({ reason }) => reason,
  );
  for (const [reason, results] of skipped) {
    say(
      `skipped ${id} ${[...new Set(results.map(({ name }) => name))].join(", ")}: ${reason}`,
      "dim",
    );
  }
}

export function printReport({ harnesses }: VerifyReport): void {
  harnesses.forEach(printDetails);
  const rows = harnesses.map(({ id, version, status, reason, cases }) => [
    id,
    version ?? "-",
    status,
    ...Object.keys(STYLES).map((wanted) =>
      String(cases.filter(({ status }) => status === wanted).length)
    ),
    reason ?? "",
  ]);
  const heading = ["HARNESS", "VERSION", "RESULT", "PASS", "FAIL", "SKIPPED", ""];
  table([heading, ...rows], (row) => STYLES[row[2] as keyof typeof STYLES]);
  const [passed, failed, skipped] = [3, 4, 5].map((column) =>
    rows.reduce((total, row) => total + Number(row[column]), 0)
  );
  say(`\ncases: ${passed} passed, ${failed} failed, ${skipped} skipped`);
}

export async function verify(
  ids: string[] | undefined,
  { json, ...options }: VerifyOptions & { json?: boolean },
): Promise<number> {
  if (ids) resolveIds(ids);
  let report: VerifyReport;
  {
    using status = new StatusLine("starting");
    report = await runVerify({
      ...options,
      ids,
      signal: interruption(),
      onProgress({ id, result, done, total }) {
        status.text = `${id} ${done}/${total} · ${result.name}`;
        const milestone = done === total || done % 25 === 0;
        if (!StatusLine.visible && milestone) note(`${id}: ${done} of ${total} cases`);
      },
    });
  }
  if (json) printJson(report);
  else printReport(report);
  if (report.harnesses.every(({ status }) => status === "skipped")) {
    note("error: No case could be run", "red");
  }
  return report.ok ? 0 : 1;
}
