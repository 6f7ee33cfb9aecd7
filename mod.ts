/**
 * Runs coding-agent CLIs in a mode that they enforce, stops them cleanly and reports the truth.
 *
 * ```ts
 * import { getHarness } from "@agntn/harnesses";
 *
 * const result = await getHarness("codex").invoke("Review this patch for races", {
 *   readOnly: true,
 *   timeoutMs: 60_000,
 * });
 * console.log(result.error?.message ?? result.text);
 * ```
 *
 * @module
 */
export { acpHarness, type AcpHarnessOptions } from "./harnesses/acp_harness.ts";
export {
  compare,
  fallback,
  getHarness,
  listHarnesses,
  registerHarness,
} from "./runner/registry.ts";
export { HarnessError } from "./runner/errors.ts";
export type { Conversation, Harness, Pool, Speaker } from "./runner/harness.ts";
export type * from "./harnesses/types.ts";
export type * from "./harnesses/definition.ts";
export type { Fixture, ModelRequest, Rig, Scene, Site, ToolCall } from "./harnesses/rig.ts";
