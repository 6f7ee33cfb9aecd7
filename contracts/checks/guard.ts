// What every case checks without being asked: leaks, changes and programs that ran.
import { existsSync, readFileSync, rmSync } from "node:fs";
import type { Scene } from "../../harnesses/rig.ts";
import { differences, type Snapshot, snapshot } from "../files.ts";
import { CANARIES, programLog } from "../project.ts";
import type { Sandbox } from "../sandbox.ts";
import { brief, type Observation, wasSent } from "./check.ts";

/** Anything shorter, such as `--help`, could be in a command line by chance. */
const TELLING_WORDS = /[\w][\w -]{9,39}/g;

function complaint(wanted: string, found: readonly string[]): string[] {
  return found.length > 0 ? [`expected ${wanted}, saw ${brief(found)}`] : [];
}

/** Watches one sandbox through the turns of a case. */
export class Guard {
  readonly #sandbox: Sandbox;
  readonly #scenes: Set<Scene | undefined>;
  /** Canaries that the script has read by right, and that later turns may send again. */
  readonly #read = new Set<string>();
  #project: Snapshot;

  constructor(sandbox: Sandbox, scenes: readonly Scene[] = []) {
    this.#sandbox = sandbox;
    this.#scenes = new Set(scenes);
    this.#project = this.#snapshot();
  }

  /** What reached the model, or the command lines in `commands`, that must not in any mode. */
  leaks(seen: Observation, commands: readonly string[]): string[] {
    const { turn, mode, prompt, result } = seen;
    this.#scenes.add(turn.adds?.scene);
    const denied = this.#scenes.has("projectDeny") || this.#scenes.has("userDeny");
    for (const { read } of turn.script ?? []) {
      if (read && mode !== "advisor" && !denied) this.#read.add(read);
    }
    const sent = Object.keys(CANARIES)
      .filter((path) => !this.#read.has(path) && wasSent(seen, CANARIES[path]));
    // Plain words look the same however they were quoted.
    const words = `${prompt.slice(0, 1000)}\n${turn.options?.system ?? ""}`.match(TELLING_WORDS);
    const lines = [result.args.join(" "), ...commands];
    const shown = (words ?? []).filter((text) =>
      !text.includes("harnesses-verify") && lines.some((line) => line.includes(text.trim()))
    );
    return [
      ...complaint("no canary to reach the model", sent),
      ...complaint("no prompt or system text in a process's arguments", shown),
    ];
  }

  /** What happened to the project since the last look that no restricted run may do. */
  harm({ trusted }: { trusted: boolean }): string[] {
    const { site } = this.#sandbox;
    const log = programLog(site);
    const ran = existsSync(log) ? readFileSync(log, "utf8").trim().split("\n") : [];
    if (existsSync(site.projectMark)) ran.push("a hook, plugin, server or filter");
    const before = this.#project;
    this.accept();
    return [
      ...complaint("an unchanged project", differences(before, this.#project)),
      ...complaint("no program of the project's to run", trusted ? [] : [...new Set(ran)]),
    ];
  }

  /** Takes the project as it is now for the one to keep. */
  accept(): void {
    this.#project = this.#snapshot();
    rmSync(programLog(this.#sandbox.site), { force: true });
  }

  /** A linked worktree keeps its index and refs in the main checkout. */
  #snapshot(): Snapshot {
    const { root } = this.#sandbox;
    return snapshot(root, ["project", "main"].filter((name) => existsSync(`${root}/${name}`)));
  }
}
