// deno task contracts [ids] [--latest] [--record]
import { parseArgs } from "node:util";
import { installable, installClis, installKimi, ROOT, run } from "./clis.ts";
import { isolated } from "./isolate.ts";

const { values: { latest, record }, positionals } = parseArgs({
  args: Deno.args,
  options: { latest: { type: "boolean" }, record: { type: "boolean" } },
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
const verify = ["run", "-A", "cli.ts", "verify", ids.join(",")];
let ok: boolean;
if (record) {
  const { loadCases } = await import("../contracts/cases.ts");
  const names = loadCases().filter(({ replay }) => replay).map(({ name }) => name);
  ok = await isolated([...verify, "--cases", names.join(","), "--record", "fake_clis/recordings"]);
} else {
  ok = await isolated([...verify, "--all"]);
  // These tests mix CLIs, so they need them all.
  if (ids === all) {
    await installKimi();
    // The tests of installing resolve our dependencies afresh, and have only Deno's cache for it.
    await run(Deno.execPath(), { args: ["install", "--quiet", "--no-lock"], cwd: ROOT });
    ok = await isolated(["test", "-A", "--no-check", "tests/real"]) && ok;
  }
}
Deno.exit(ok ? 0 : 1);
