/**
 * Proves that an installed CLI keeps each mode's promise, with no key and no cost.
 *
 * ```ts
 * import { verify } from "@agntn/harnesses/contracts";
 *
 * const report = await verify({ ids: ["codex"] });
 * console.log(report.ok);
 * ```
 *
 * @module
 */
export * from "./verify.ts";
export * from "./model.ts";
