import { join, resolve } from "node:path";
import { recorderFor } from "../fake_clis/recorder.ts";
import { getHarness, listHarnesses } from "../runner/registry.ts";
import type { Mode } from "../harnesses/types.ts";
import { refuse, show } from "../runner/errors.ts";
import type { Harness } from "../runner/harness.ts";
import { refuseNested } from "../runner/once.ts";
import { type Case, loadCases, modesFor, skipReason } from "./cases.ts";
import { playCase, type Subject } from "./play.ts";
import { cleanEnv, makeTempDir } from "./sandbox.ts";

/** How one case went in one mode. */
export interface CaseResult {
  /** The case's name. */
  name: string;
  /** The mode. */
  mode: Mode;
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
  /** The names of the cases to run. All by default. */
  cases?: readonly string[];
  /** A directory in which to write recordings, one folder for each harness. */
  record?: string;
  /** Stops the check. */
  signal?: AbortSignal;
  /** Called after each case. */
  onProgress?(progress: { id: string; result: CaseResult; done: number; total: number }): void;
}

async function runCases(
  subject: Subject,
  cases: Case[],
  options: VerifyOptions,
): Promise<CaseResult[]> {
  const { harness, rig } = subject;
  const jobs = cases.flatMap((test) => modesFor(test, harness).map((mode) => ({ test, mode })));
  const results: CaseResult[] = [];
  const queue = jobs.entries();
  let done = 0;
  const work = async () => {
    for (const [index, { test, mode }] of queue) {
      if (options.signal?.aborted) return;
      const began = performance.now();
      const skip = skipReason(test, harness, mode, rig);
      const reason = skip ?? ((await playCase(subject, test, mode)).join("\n") || undefined);
      const status = skip ? "skipped" : reason ? "fail" : "pass";
      const durationMs = Math.round(performance.now() - began);
      const result = results[index] = { name: test.name, mode, status, reason, durationMs };
      options.onProgress?.({ id: harness.id, result, done: ++done, total: jobs.length });
    }
  };
  // Cases spend part of their time waiting, so it takes two to keep a core busy.
  await Promise.all(Array.from({ length: Math.min(navigator.hardwareConcurrency * 2, 8) }, work));
  options.signal?.throwIfAborted();
  return results;
}

async function verifyOne(
  harness: Harness,
  cases: Case[],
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
        if (!test.replay) return;
        const file = join(resolve(record), id, `${test.name}.${mode}.json`);
        return recorderFor({ file, harness: id, version, binary: found.path, root, cache });
      };
    }
    const results = await runCases(subject, cases, options);
    const has = (status: string) => results.some((result) => result.status === status);
    return {
      id,
      version,
      status: has("fail") ? "fail" : has("pass") ? "pass" : "skipped",
      cases: results,
    };
  } finally {
    await Deno.remove(cache, { recursive: true });
  }
}

/**
 * Runs the contract cases on installed CLIs. Each gets a temporary home, a clean environment and
 * the scripted model, so no key, quota or configuration of the user's is touched.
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
  const all = await loadCases();
  const cases = options.cases?.map((name) =>
    all.find((test) => test.name === name) ??
      refuse(`Unknown case ${show(name)}: the cases are ${all.map((test) => test.name).join(", ")}`)
  ) ?? all;
  const reports: HarnessReport[] = [];
  for (const harness of harnesses) reports.push(await verifyOne(harness, cases, options));
  const statuses = reports.map(({ status }) => status);
  return { ok: statuses.includes("pass") && !statuses.includes("fail"), harnesses: reports };
}
