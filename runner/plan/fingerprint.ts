import type { Plan } from "./plan.ts";

/**
 * What a live process took from the machine as it started, as it would be now. When that cannot be
 * read, it equals nothing before it, and planning the next process says why.
 */
export function fingerprint({ definition: { live }, request, host }: Plan): string {
  try {
    return JSON.stringify([live?.prepare?.(request, host), live?.dependsOn?.(request, host)]);
  } catch {
    return crypto.randomUUID();
  }
}
