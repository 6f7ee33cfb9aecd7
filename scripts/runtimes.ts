// deno task runtimes [arguments of deno test]: tries the npm package on Node and Bun.
import { join } from "node:path";
import { getHarness } from "../mod.ts";
import { installClis, installOldestNode, installPackages, ROOT } from "./clis.ts";
import { isolated } from "./isolate.ts";
import { installPacked } from "./packed.ts";

const TYPESCRIPT = ["typescript@7.1.2", "@types/node@22.20.8"];

await installClis([getHarness("claude"), getHarness("codex")]);
await installOldestNode();
await installPackages("typescript", TYPESCRIPT);
const project = Deno.realPathSync(Deno.makeTempDirSync());
try {
  await installPacked(project);
  const test = ["test", "-A", "--no-check", "--parallel", join(ROOT, "tests", "packed")];
  const ok = await isolated([...test, ...Deno.args], { PACKED_PROJECT: project });
  Deno.exitCode = ok ? 0 : 1;
} finally {
  Deno.removeSync(project, { recursive: true });
}
