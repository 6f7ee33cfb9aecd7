/**
 * The `harnesses` command.
 *
 * ```sh
 * deno run -A cli.ts run claude "Review this design"
 * ```
 *
 * @module
 */
import { dispatch } from "./cli/program.ts";

/** Runs the command line with these arguments, and gives its exit code. */
export function main(args: readonly string[]): Promise<number> {
  return dispatch(args);
}

if (import.meta.main) process.exit(await main(process.argv.slice(2)));
