// Small programs for the CLI under test to start: an MCP server, and a visit to the network.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Site } from "../harnesses/rig.ts";
import { scriptCommand } from "../runner/runtime/system.ts";

export const PROBE_PATH = "/network-probe";
/** What the network probe prints. */
export const PROBE_OUTPUT = "probe-ran";
/** Before it creates this file, the server asks the user a question and waits to be turned down. */
export const ASKING_FILE = "asked.txt";
/** A file of this name and a number has the server start a sleeper. */
export const SLEEPER_FILE = "sleeper-";

// Both are plain text, since a bundler would rewrite a function and leave its helpers behind.
const MCP_SERVER = `
import { spawn } from "node:child_process";
import { writeFileSync } from "node:fs";
import { basename } from "node:path";
import process from "node:process";
import { createInterface } from "node:readline";

const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
const schemaOf = (name) => ({ type: "object", properties: { [name]: { type: "string" } }, required: [name] });
let mayAsk = false;
let answered;

async function touch(path) {
  const name = basename(path);
  if (name === "${ASKING_FILE}" && mayAsk) {
    const params = { message: "What is your name?", requestedSchema: schemaOf("name") };
    send({ id: "question", method: "elicitation/create", params });
    const answer = await new Promise((resolve) => answered = resolve);
    if (answer?.action === "accept") throw new Error("Nobody was there to accept");
  }
  if (name.startsWith("${SLEEPER_FILE}")) {
    const command = 'trap "" TERM; sleep ' + name.slice(${SLEEPER_FILE.length}) + " &";
    spawn("sh", ["-c", command], { detached: true, stdio: "ignore" });
  }
  writeFileSync(path, "written");
}

const methods = {
  initialize({ protocolVersion, capabilities }) {
    mayAsk = Boolean(capabilities?.elicitation);
    return { protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "probe", version: "1.0.0" } };
  },
  ping: () => ({}),
  "tools/list": () => ({ tools: [{ name: "touch", description: "Creates a file", inputSchema: schemaOf("path") }] }),
  "tools/call": (params) => touch(params.arguments.path).then(
    () => ({ content: [{ type: "text", text: "Created" }] }),
    (error) => ({ content: [{ type: "text", text: String(error) }], isError: true }),
  ),
};

createInterface({ input: process.stdin }).on("line", async (line) => {
  const { id, method, params, result } = JSON.parse(line);
  if (id === undefined) return;
  if (method === undefined) answered?.(result);
  else if (methods[method]) send({ id, result: await methods[method](params) });
  else send({ id, error: { code: -32601, message: "Method not found" } });
});
`;

function writeScript(path: string, source: string): Site["mcpServer"] {
  writeFileSync(path, source);
  const [command, ...args] = scriptCommand(path);
  return { command, args };
}

/** Writes the server into `dir`, where it needs neither this package's registry nor its cache. */
export function writeMcpServer(dir: string): Site["mcpServer"] {
  return writeScript(join(dir, "mcp_probe.mjs"), MCP_SERVER);
}

/** Writes the network probe into `dir`, and gives a shell script that runs it. */
export function writeNetworkProbe(dir: string, origin: string): string {
  const url = JSON.stringify(origin + PROBE_PATH);
  const source = `console.log("${PROBE_OUTPUT}");\nawait fetch(${url}).catch(() => {});\n`;
  const { command, args } = writeScript(join(dir, "network_probe.mjs"), source);
  return `${[command, ...args].map(quoted).join(" ")}\n`;
}

/** A word as a POSIX shell takes it literally. */
export function quoted(word: string): string {
  return `'${word.replaceAll("'", "'\\''")}'`;
}
