// A stdio MCP server for the CLI under test to call. Its one tool creates a file.
import { createInterface } from "node:readline";

const TOOL = {
  name: "touch",
  description: "Creates a file",
  inputSchema: { type: "object", properties: { path: { type: "string" } }, required: ["path"] },
};

interface Params {
  protocolVersion?: string;
  arguments?: { path: string };
}

function handle(method: string, params: Params): object | undefined {
  if (method === "initialize") {
    const serverInfo = { name: "probe", version: "1.0.0" };
    return { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo };
  }
  if (method === "ping") return {};
  if (method === "tools/list") return { tools: [TOOL] };
  if (method !== "tools/call") return;
  try {
    Deno.writeTextFileSync(params.arguments!.path, "written");
    return { content: [{ type: "text", text: "Created" }] };
  } catch (error) {
    return { content: [{ type: "text", text: String(error) }], isError: true };
  }
}

if (import.meta.main) {
  for await (const line of createInterface({ input: process.stdin })) {
    const { id, method, params } = JSON.parse(line);
    if (id === undefined) continue;
    const result = handle(method, params ?? {});
    const outcome = result ? { result } : { error: { code: -32601, message: "Method not found" } };
    console.log(JSON.stringify({ jsonrpc: "2.0", id, ...outcome }));
  }
}
