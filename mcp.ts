/**
 * The MCP server, on stdio.
 *
 * ```sh
 * deno run -A mcp.ts --max-mode read-only
 * ```
 *
 * @module
 */
import { dispatch } from "./cli/program.ts";

export { serve, type ServeOptions } from "./mcp/serve.ts";

if (import.meta.main) process.exit(await dispatch(["mcp", ...process.argv.slice(2)]));
