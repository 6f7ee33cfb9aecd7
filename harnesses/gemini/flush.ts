// Gemini CLI exits without flushing. Behind the echo of a large prompt, or a reader that is slow,
// its answer and its result are lost. Blocking writes leave nothing to flush.
import type { Environment } from "../types.ts";

const BLOCK = "for(const pipe of[process.stdout,process.stderr])pipe._handle?.setBlocking?.(true)";

/** Preloads that change into the CLI alone: its commands get `nodeOptions`, as they would have. */
export function blockingOutput(nodeOptions: string | undefined): Environment {
  const restore = nodeOptions === undefined
    ? "delete process.env.NODE_OPTIONS"
    : `process.env.NODE_OPTIONS=${JSON.stringify(nodeOptions)}`;
  const preload = `--import=data:text/javascript,${encodeURIComponent(`${restore};${BLOCK}`)}`;
  return { NODE_OPTIONS: nodeOptions ? `${nodeOptions} ${preload}` : preload };
}
