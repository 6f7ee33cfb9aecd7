// A stdio MCP server for the CLI under test to call. Its one tool creates a file.
import { join } from "node:path";

/** Runs from its own source text, so it can use nothing else in this module. */
async function probe(): Promise<void> {
  const tool = {
    name: "touch",
    description: "Creates a file",
    inputSchema: { type: "object", properties: { path: { type: "string" } }, required: ["path"] },
  };
  const touch = (path: string): object => {
    try {
      Deno.writeTextFileSync(path, "written");
      return { content: [{ type: "text", text: "Created" }] };
    } catch (error) {
      return { content: [{ type: "text", text: String(error) }], isError: true };
    }
  };
  const serverInfo = { name: "probe", version: "1.0.0" };
  const { createInterface } = process.getBuiltinModule("node:readline");
  for await (const line of createInterface({ input: process.stdin })) {
    const { id, method, params } = JSON.parse(line);
    if (id === undefined) continue;
    const methods: Record<string, () => object> = {
      initialize: () => ({
        protocolVersion: params.protocolVersion,
        capabilities: { tools: {} },
        serverInfo,
      }),
      ping: () => ({}),
      "tools/list": () => ({ tools: [tool] }),
      "tools/call": () => touch(params.arguments.path),
    };
    const result = methods[method]?.();
    const outcome = result ? { result } : { error: { code: -32601, message: "Method not found" } };
    console.log(JSON.stringify({ jsonrpc: "2.0", id, ...outcome }));
  }
}

/** Writes the server into `dir`, where it needs neither this package's registry nor its cache. */
export function writeProbe(dir: string): { command: string; args: string[] } {
  const path = join(dir, "mcp_probe.js");
  Deno.writeTextFileSync(path, `await (${probe})();\n`);
  return { command: Deno.execPath(), args: ["run", "-A", "--no-config", "--no-lock", "-q", path] };
}
