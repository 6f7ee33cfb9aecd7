// deno task bench [part of a row's name]... [-part of a row's name to leave out]...
// BENCH_ROUNDS caps the rounds of each row.
import { join } from "node:path";
import { CLIS, installable, installClis, installPackages } from "./clis.ts";
import { isolated } from "./isolate.ts";
import { installPacked } from "./packed.ts";

const PEERS = [
  "@anthropic-ai/claude-agent-sdk@0.3.358",
  "@openai/codex-sdk@0.169.0",
  "execa@10.2.1",
];

await installClis(installable());
await installPackages("peers", PEERS);
await installPacked(join(CLIS, "packed"));
const env = { BENCH_ROUNDS: Deno.env.get("BENCH_ROUNDS") ?? "" };
Deno.exit(await isolated(["run", "-A", "bench/main.ts", ...Deno.args], env) ? 0 : 1);
