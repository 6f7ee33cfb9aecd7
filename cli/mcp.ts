import { serve, type ServeOptions } from "../mcp/serve.ts";
import { interruptedCode, interruption } from "./failures.ts";

export async function mcp(
  flags: { maxMode: ServeOptions["maxMode"]; wait?: number },
): Promise<number> {
  await serve({ maxMode: flags.maxMode, waitMs: flags.wait, signal: interruption() });
  return interruptedCode();
}
