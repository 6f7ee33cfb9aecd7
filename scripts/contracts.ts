// deno task contracts [ids] [--latest] [--record] [--short]
import { parseArgs } from "node:util";
import { getHarness } from "../mod.ts";
import { installable, installClis, installKimi, ROOT, run } from "./clis.ts";
import { isolated } from "./isolate.ts";
import { shortList, SLOW } from "./short_list.ts";

const { values: { latest, record, short }, positionals } = parseArgs({
  args: Deno.args,
  options: { latest: { type: "boolean" }, record: { type: "boolean" }, short: { type: "boolean" } },
  allowPositionals: true,
});
const all = installable().map(({ id }) => id);
const ids = positionals.length > 0 ? positionals.flatMap((list) => list.split(",")) : all;
const unknown = ids.find((id) => !all.includes(id));
if (unknown) {
  console.error(`error: ${unknown} cannot be installed; the ids are ${all.join(", ")}`);
  Deno.exit(2);
}

await installClis(installable().filter(({ id }) => ids.includes(id)), latest);
const verify = (ids: string[], ...flags: string[]) =>
  isolated(["run", "-A", "cli.ts", "verify", ids.join(), ...flags]);
let ok: boolean;
if (record) {
  const { loadCases } = await import("../contracts/cases.ts");
  const names = loadCases().filter(({ replay }) => replay).map(({ name }) => name);
  ok = await verify(ids, "--cases", names.join(), "--record", "fake_clis/recordings");
} else {
  const shortened = short ? ids.filter((id) => SLOW.includes(id)) : [];
  const whole = ids.filter((id) => !shortened.includes(id));
  ok = whole.length === 0 || await verify(whole, "--all");
  for (const id of shortened) {
    console.log(`${id}: each case in each mode, but in only one of its ways and places`);
    ok = await verify([id], "--cases", shortList(getHarness(id)).join()) && ok;
  }
  // These tests mix CLIs, so they need them all.
  if (ids === all) {
    await installKimi();
    // The tests of installing resolve our dependencies afresh, and have only Deno's cache for it.
    await run(Deno.execPath(), { args: ["install", "--quiet", "--no-lock"], cwd: ROOT });
    ok = await isolated(["test", "-A", "--no-check", "tests/real"]) && ok;
  }
}
Deno.exit(ok ? 0 : 1);
