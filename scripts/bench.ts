// deno task bench [part of a row's name]...
import { installable, installClis, installPackages } from "./clis.ts";
import { isolated } from "./isolate.ts";

const PEERS = [
  "@anthropic-ai/claude-agent-sdk@0.3.358",
  "@openai/codex-sdk@0.169.0",
  "execa@10.2.1",
];

await installClis(installable());
await installPackages("peers", PEERS);
Deno.exit(await isolated(["run", "-A", "bench/main.ts", ...Deno.args]) ? 0 : 1);
