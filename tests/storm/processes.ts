// The processes of one episode, found apart from the code under test. Linux only.
import { readdirSync, readFileSync, readlinkSync } from "node:fs";

/** The live processes that have the sandbox as their home or their folder. */
export function processesIn({ root }) {
  return readdirSync("/proc").filter((name) => /^\d+$/.test(name)).flatMap((pid) => {
    try {
      const read = (name) => readFileSync(`/proc/${pid}/${name}`, "latin1");
      if (!read("environ").includes(root) && !readlinkSync(`/proc/${pid}/cwd`).startsWith(root)) {
        return [];
      }
      const parent = Number(/^PPid:\s*(\d+)/m.exec(read("status"))[1]);
      return { pid: Number(pid), parent, args: read("cmdline").replaceAll("\0", " ") };
    } catch {
      return [];
    }
  });
}

/** Kills the CLIs that this process started in the sandbox. */
export function crash(sandbox) {
  for (const { pid, parent } of processesIn(sandbox)) {
    try {
      if (parent === Deno.pid) Deno.kill(pid, "SIGKILL");
    } catch { /* It has just ended by itself. */ }
  }
}
