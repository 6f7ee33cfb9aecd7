import { join } from "node:path";
import { Client as ModernClient } from "@modelcontextprotocol/client";
import { StdioClientTransport as ModernTransport } from "@modelcontextprotocol/client/stdio";
import { Client as LegacyClient } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as LegacyTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { posixTest, ROOT } from "./stand_in.ts";

/** Both clients leave a timer of their own behind when they close. */
export const clientTest = (name, fn) =>
  posixTest(name, fn, { sanitizeOps: false, sanitizeResources: false });

/** Connects a client of one protocol era to a server on `home`. */
export async function connect(home, era, flags = [], env = {}) {
  const server = {
    command: Deno.execPath(),
    args: [...home.argv(join(ROOT, "mcp.ts")), ...flags],
    env: { ...home.env, ...env },
    cwd: home.path,
  };
  const info = { name: "test", version: "1" };
  const modern = era === "modern";
  const client = modern
    ? new ModernClient(info, { versionNegotiation: { mode: { pin: "2026-07-28" } } })
    : new LegacyClient(info);
  await client.connect(new (modern ? ModernTransport : LegacyTransport)(server));
  return {
    client,
    // Listing first makes the client check each result against its output schema.
    tools: (await client.listTools()).tools,
    call(name, args = {}, options) {
      const request = { name: `harnesses_${name}`, arguments: args };
      return modern
        ? client.callTool(request, options)
        : client.callTool(request, undefined, options);
    },
    [Symbol.asyncDispose]: () => client.close(),
  };
}
