// The smallest server that the MCP SDK can make, as a floor for start-up.
import { McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";

serveStdio(() => new McpServer({ name: "least", version: "1" }));
