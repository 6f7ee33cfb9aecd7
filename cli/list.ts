import { listHarnesses } from "../runner/registry.ts";
import { summarize } from "../runner/summary.ts";
import { printJson, table } from "./output.ts";

const MISSING = "not installed";

export async function list({ json }: { json?: boolean }): Promise<number> {
  const summaries = await Promise.all(listHarnesses().map(summarize));
  if (json) printJson(summaries);
  else {
    const rows = summaries.map(({ id, installed, version, modes, provenVersion, note }) => [
      id,
      installed ? version ?? "unknown" : MISSING,
      modes.join(", "),
      note ?? provenVersion!,
    ]);
    table(
      [["ID", "VERSION", "MODES", "PROVEN ON"], ...rows],
      (row) => row[1] === MISSING ? "dim" : undefined,
    );
  }
  return 0;
}
