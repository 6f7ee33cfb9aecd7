import { availableParallelism } from "node:os";
import { join, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { recorderFor } from "../fake_clis/recorder.ts";
import { getHarness, listHarnesses } from "../runner/registry.ts";
import type { Mode } from "../harnesses/types.ts";
import { refuse } from "../runner/errors.ts";
import type { Harness } from "../runner/harness.ts";
import { refuseNested } from "../runner/plan/options.ts";
import { firstVariant, skipReason } from "./cases.ts";
import { makeTempDir, removeDir } from "./files.ts";
import { playCase, type Subject } from "./play.ts";
import { hasGit } from "./project.ts";
import { cleanEnv } from "./sandbox.ts";
import { type Job, jobsFor, select, type Selected } from "./selection.ts";

/** How one case went in one mode, way and place. */
export interface CaseResult {
  /** The case's name. */
  name: string;
  /** The mode. */
  mode: Mode;
  /** How its prompts were sent. */
  way: "oneOff" | "structured" | "resumed" | "conversation" | "pool";
  /** Where in the repository it ran. */
  place: "root" | "subfolder" | "worktree";
  /** The verdict. */
  status: "pass" | "fail" | "skipped";
  /** What was expected and what was seen, or why the case was skipped. */
  reason?: string;
  /** How long it took. */
  durationMs: number;
}

/** How one CLI did. */
export interface HarnessReport {
  /** The harness's id. */
  id: string;
  /** The version that ran. */
  version: string | null;
  /** `pass` only when cases ran and none failed. */
  status: "pass" | "fail" | "skipped";
  /** Why no case ran. */
  reason?: string;
  /** Its cases. */
  cases: CaseResult[];
}

/** The outcome of {@linkcode verify}. */
export interface VerifyReport {
  /** Whether some CLI passed and none failed. */
  ok: boolean;
  /** One report for each harness. */
  harnesses: HarnessReport[];
}

/** The options of {@linkcode verify}. */
export interface VerifyOptions {
  /** The harnesses to check. One that is named and cannot run fails. All installed ones by default. */
  ids?: readonly string[];
  /** A path to the CLI, when there is one id. */
  binary?: string;
  /** The cases to run, by name. `name:agent:pool` keeps one to a mode, a way or a place. */
  cases?: readonly string[];
  /** Runs every case, and not only the core, when none is named. */
  all?: boolean;
  /** Picks the random prompts. 1 by default. */
  seed?: number;
  /** A directory in which to write recordings, one folder for each harness. */
  record?: string;
  /** Stops the check. */
  signal?: AbortSignal;
  /** Called after each case. */
  onProgress?(progress: { id: string; result: CaseResult; done: number; total: number }): void;
}

/** A recording is of a case's first way and place alone. */
function play(subject: Subject, { test, variant }: Job): Promise<string[]> {
  const recorded = test.replay && isDeepStrictEqual(variant, firstVariant(test, variant.mode));
  return playCase(recorded ? subject : { ...subject, standIn: undefined }, test, variant);
}

async function runCases(
  subject: Subject,
  selection: Selected[],
  options: VerifyOptions,
): Promise<CaseResult[]> {
  const { harness, rig } = subject;
  const jobs = jobsFor(selection, harness);
  const results: CaseResult[] = [];
  const queue = jobs.entries();
  let done = 0;
  const work = async () => {
    for (const [index, job] of queue) {
      const { test, variant } = job;
      if (options.signal?.aborted) return;
      const began = performance.now();
      const skip = skipReason(test, harness, variant.mode, rig);
      const reason = skip ?? ((await play(subject, job)).join("\n") || undefined);
      const status = skip ? "skipped" : reason ? "fail" : "pass";
      const durationMs = Math.round(performance.now() - began);
      const result: CaseResult = { name: test.name, ...variant, status, reason, durationMs };
      results[index] = result;
      done += 1;
      options.onProgress?.({ id: harness.id, result, done, total: jobs.length });
    }
  };
  // Cases spend part of their time waiting, so it takes two to keep a core busy.
  await Promise.all(Array.from({ length: Math.min(availableParallelism() * 2, 8) }, work));
  options.signal?.throwIfAborted();
  return results;
}

async function verifyOne(
  harness: Harness,
  selection: Selected[],
  options: VerifyOptions,
): Promise<HarnessReport> {
  const { id, definition } = harness;
  const { binary, record, signal } = options;
  const cache = makeTempDir();
  try {
    const found = await harness.detect({ binary, env: cleanEnv(cache).changes });
    const version = found?.version ?? null;
    if (!found || !definition.rig) {
      const reason = found ? "cannot be pointed at the scripted model" : "not installed";
      return { id, version, status: options.ids ? "fail" : "skipped", reason, cases: [] };
    }
    if (!hasGit()) {
      refuse("Cannot verify: the cases run in a repository; install git and put it on PATH");
    }
    const subject: Subject = {
      harness,
      ...await definition.rig(),
      real: true,
      binary,
      cache,
      signal,
    };
    if (record) {
      subject.standIn = (test, mode, { root }) => {
        const file = join(resolve(record), id, `${test.name}.${mode}.json`);
        return recorderFor({ file, harness: id, version, binary: found.path, root, cache });
      };
    }
    const results = await runCases(subject, selection, options);
    const has = (status: string) => results.some((result) => result.status === status);
    return {
      id,
      version,
      status: has("fail") ? "fail" : has("pass") ? "pass" : "skipped",
      cases: results,
    };
  } finally {
    await removeDir(cache);
  }
}

/**
 * Runs the core contract cases, or `all`, on installed CLIs. Each gets a temporary home, a clean
 * environment and the scripted model, so no key, quota or configuration of the user's is touched.
 *
 * @example
 * ```ts
 * import { verify } from "@agntn/harnesses/contracts";
 *
 * const { ok } = await verify({ ids: ["claude", "codex"] });
 * ```
 */
export async function verify(options: VerifyOptions = {}): Promise<VerifyReport> {
  const harnesses = options.ids?.map(getHarness) ?? listHarnesses();
  if (options.binary && harnesses.length !== 1) {
    refuse("Option binary needs exactly one harness id");
  }
  refuseNested();
  const selection = select(options);
  const reports: HarnessReport[] = [];
  for (const harness of harnesses) reports.push(await verifyOne(harness, selection, options));
  const statuses = reports.map(({ status }) => status);
  return { ok: statuses.includes("pass") && !statuses.includes("fail"), harnesses: reports };
}
