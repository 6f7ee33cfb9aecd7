// What is timed against what, and the target.
import { join } from "node:path";
import { getHarness } from "../mod.ts";
import { locate } from "../runner/plan/program.ts";
import { CLIS, installable, ROOT } from "../scripts/clis.ts";
import { AGENT, binaryOf, type Call, cli, deno, READ_ONLY, type Row, usualMode } from "./row.ts";
import { WARM_ROWS } from "./warm_rows.ts";
import { ANSWER } from "./worker.ts";

const [claude, codex] = [binaryOf("claude"), binaryOf("codex")];
const onClaude = { clis: ["claude"] };
const onCodex = { clis: ["codex"], node: true, against: "SDK `run()`" };
const warmClaude = {
  ...onClaude,
  name: "Claude from a waiting pool",
  ours: ["pool", "claude", {}] as Call,
};
/** 2 KB and 20 MB. */
const SIZES = [["2 KB", 1, 30], ["20 MB", 10_000, 2]] as const;

export const ROWS: Row[] = [
  {
    ...warmClaude,
    against: "SDK `query()`",
    node: true,
    peer: ["query", claude],
    target: { faster: 4 },
  },
  {
    ...warmClaude,
    against: "SDK `startup()`",
    node: true,
    peer: ["startup", claude],
    target: { within: 1.1 },
  },
  { ...warmClaude, against: "a waiting process", peer: ["waiting"], target: { within: 1.1 } },
  {
    ...onCodex,
    name: "Codex agent from a waiting pool",
    ours: ["pool", "codex", AGENT],
    peer: ["codex", codex, "workspace-write", 1],
    target: { faster: 2.5 },
  },
  {
    ...onCodex,
    name: "Codex read-only from a waiting pool",
    ours: ["pool", "codex", READ_ONLY],
    peer: ["codex", codex, "read-only", 1],
    target: { faster: 2 },
  },
  {
    ...onClaude,
    name: "Ten turns, Claude",
    against: "SDK, resumed",
    node: true,
    ours: ["conversation", "claude", {}, 10],
    peer: ["claudeTurns", claude, 10],
    rounds: 7,
    target: { faster: 6 },
  },
  {
    ...onCodex,
    name: "Ten turns, Codex agent",
    ours: ["conversation", "codex", AGENT, 10],
    peer: ["codex", codex, "workspace-write", 10],
    target: { faster: 3 },
  },
  {
    name: "Ten turns, Pi",
    against: "Pi, resumed",
    clis: ["pi"],
    ours: ["conversation", "pi", {}, 10],
    peer: ["resumed", "pi", 10],
    rounds: 5,
    target: { faster: 6 },
  },
  ...installable().map(({ id }): Row => {
    const options = usualMode(id);
    return {
      name: `Cold invoke, ${id}`,
      against: "a bare spawn",
      clis: [id],
      ours: ["invoke", id, options],
      peer: ["bare", [id], options],
      rounds: ["claude", "codex"].includes(id) ? 31 : 9,
      target: { within: 1.05, plusMs: 5 },
    };
  }),
  ...WARM_ROWS,
  {
    ...warmClaude,
    name: "On Node: Claude from a waiting pool",
    against: "SDK `query()`",
    packed: true,
    node: true,
    peer: ["query", claude],
    target: { faster: 4 },
  },
  {
    ...onClaude,
    name: "On Node: cold invoke, claude",
    against: "a bare spawn",
    packed: true,
    ours: ["invoke", "claude", READ_ONLY],
    peer: ["bare", "claude", READ_ONLY, locate(getHarness("claude").definition, {})],
    rounds: 31,
    target: { within: 1.05, plusMs: 5 },
  },
  {
    name: "On Node: the import",
    against: "the Claude SDK's",
    packed: true,
    ours: ["imports", "@agntn/harnesses", join(CLIS, "packed")],
    peer: ["imports", "@anthropic-ai/claude-agent-sdk", join(CLIS, "peers")],
    target: { within: 1 },
  },
  {
    name: "The import, on Deno",
    against: "an empty `deno run`",
    ours: ["processes", [["deno", ...deno("mod.ts")]], ""],
    peer: ["processes", [["deno", "run", "-A", "empty.ts"]], ""],
  },
  {
    ...onClaude,
    name: "`harnesses run claude`",
    against: "a Node script on the SDK",
    ours: ["processes", cli("run", "claude")],
    peer: ["processes", [["node", join(ROOT, "bench/sdk_once.mjs"), claude]]],
    target: { faster: 1.7 },
  },
  {
    ...onClaude,
    name: "Wrong key, Claude",
    against: "SDK `query()`",
    script: [{ status: 401 }],
    node: true,
    ours: ["invoke", "claude", {}, "401"],
    peer: ["query", claude, "401"],
    rounds: 1,
    cold: true,
    target: { faster: 50 },
  },
  ...[[1, 100], [200, 1]].map(([atOnce, times]): Row => ({
    name: `Trivial program, ${atOnce} at once`,
    against: "execa",
    node: true,
    ours: ["trivial", atOnce, times],
    peer: ["trivial", atOnce, times],
    target: { within: 1.5 },
  })),
  {
    ...onClaude,
    name: "Stopping Claude",
    against: "500 ms",
    script: [{ text: ANSWER, then: "stall" }],
    ours: ["stop", "claude"],
    peer: ["budget", 500],
    rounds: 9,
    target: { faster: 10 },
  },
  {
    name: "Stopping a CLI deaf to SIGTERM",
    against: "500 ms",
    ours: ["kill"],
    peer: ["budget", 500],
    rounds: 5,
    target: { plusMs: 50 },
  },
  {
    name: "Stopping it after the host's SIGKILL",
    against: "2 s",
    ours: ["orphans"],
    peer: ["budget", 2000],
    rounds: 5,
    target: { within: 1 },
  },
  ...([["100 MB", 1e8], ["1 GB", 1e9], ["one 30 MB line of ASCII", 3e7, 3e7, true], [
    "one 30 MB line beyond Latin-1",
    3e7,
    3e7,
  ]] as const).map((
    [size, bytes, lineBytes, ascii],
  ): Row => ({
    name: `Folding ${size}`,
    against: "`JSON.parse`",
    events: { bytes, lineBytes, ascii },
    ours: ["fold", "events.jsonl"],
    peer: ["parse", "events.jsonl"],
    rounds: bytes === 1e9 ? 3 : 7,
    target: { within: 1.5, peakMb: 200 },
  })),
  {
    name: "A text event",
    against: "a bare pipe read",
    ours: ["latency"],
    peer: ["pipeLatency"],
    rounds: 5,
    target: { plusMs: 1 },
  },
  {
    name: "`harnesses --help`",
    against: "an empty `deno run`",
    ours: ["processes", cli("--help"), "Usage"],
    peer: ["processes", [["deno", "run", "-A", "empty.ts"]], ""],
    rounds: 31,
    target: { within: 3 },
  },
  ...SIZES.flatMap(([size, repeat, times]): Row[] => [{
    name: `An MCP call, ${size}`,
    against: "the library call",
    standIn: true,
    ours: ["mcpCall", deno("mcp.ts"), "harnesses_run", { id: "claude" }, ANSWER, times, repeat],
    peer: ["libraryCall", times, repeat],
    rounds: 5,
    target: repeat === 1 ? { plusMs: 3 } : undefined,
  }, {
    name: `\`harnesses run\` on a stand-in, ${size}`,
    against: "the library call",
    standIn: true,
    ours: ["processes", cli("run", "claude"), ANSWER, repeat],
    peer: ["libraryCall", times, repeat],
    rounds: 5,
  }]),
  {
    name: "MCP start-up",
    against: "an empty SDK server",
    ours: ["mcpStart", deno("mcp.ts")],
    peer: ["mcpStart", deno("bench/least_server.ts")],
  },
  ...([
    ["`harnesses list`", ["processes", cli("list"), "qwen"]],
    ["`harnesses_list`", ["mcpCall", deno("mcp.ts"), "harnesses_list", {}, "qwen", 3]],
  ] as [string, Call][]).map(([name, ours]): Row => ({
    name,
    against: "nine `--version` at once",
    ours,
    peer: ["processes", installable().map(({ binary }) => [binary, "--version"]), "Claude"],
    rounds: 3,
  })),
  ...([
    ["`listModels`", ["models", "codex"]],
    ["`harnesses models`", ["processes", cli("models", "codex"), "openai"]],
    ["`harnesses_models`", [
      "mcpCall",
      deno("mcp.ts"),
      "harnesses_models",
      { id: "codex" },
      "openai",
      3,
    ]],
  ] as [string, Call][]).map(([name, ours]): Row => ({
    name: `${name}, Codex`,
    against: "`codex debug models`",
    clis: ["codex"],
    ours,
    peer: ["processes", [[codex, "debug", "models"]], "slug"],
    rounds: 7,
  })),
  ...([
    ["`compare`", ["compare", ["claude", "pi"]]],
    ["`harnesses compare`", ["processes", cli("compare", "claude,pi")]],
  ] as [string, Call][]).map(([name, ours]): Row => ({
    name: `${name}, Claude and Pi`,
    against: "two bare spawns",
    clis: ["claude", "pi"],
    ours,
    peer: ["bare", ["claude", "pi"], {}],
    rounds: 7,
  })),
  ...[1, 20_000].flatMap((count): Row[] => {
    const schema = { type: "array", items: { type: "string", minLength: 1 } };
    const script = [{ text: JSON.stringify(Array(count).fill(ANSWER)) }];
    const both = { ...onClaude, script, against: "the same with no schema", rounds: 9 };
    const size = count === 1 ? "one item" : "20,000 items";
    return [
      {
        ...both,
        name: `\`schema\`, ${size}`,
        ours: ["invoke", "claude", { schema }],
        peer: ["invoke", "claude", {}],
      },
      {
        ...both,
        name: `\`--schema\`, ${size}`,
        ours: ["processes", cli("run", "claude", "--schema", JSON.stringify(schema))],
        peer: ["processes", cli("run", "claude")],
      },
    ];
  }),
  ...["claude", "codex"].map((id): Row => ({
    name: `\`harnesses verify ${id}\``,
    against: "30 s",
    ours: ["processes", cli("verify", id), " 0 failed"],
    peer: ["budget", 30_000],
    rounds: 1,
    cold: true,
    target: { within: 1 },
  })),
];
