// The harnesses by id, without loading a built-in one before it is wanted.
import { CATALOG } from "../harnesses/catalog.ts";
import type { Mode } from "../harnesses/types.ts";
import { refuse, show } from "./errors.ts";
import { Harness } from "./harness.ts";

/** Those that are loaded or registered. */
export const LOADED: Map<string, Harness> = new Map();

export function knownIds(): string[] {
  return [...new Set([...CATALOG.keys(), ...LOADED.keys()])];
}

export function refuseUnknown(id: string): never {
  refuse(`Unknown harness ${show(id)}: the ids are ${knownIds().join(", ")}`);
}

export function idsWith(mode: Mode): string[] {
  return knownIds().filter((id) =>
    CATALOG.get(id)?.modes.includes(mode) ?? LOADED.get(id)!.invocationModes[mode]
  );
}

export async function loadHarness(id: string): Promise<Harness> {
  if (!LOADED.has(id)) {
    const definition = await (CATALOG.get(id) ?? refuseUnknown(id)).load();
    if (!LOADED.has(id)) LOADED.set(id, new Harness(definition));
  }
  return LOADED.get(id)!;
}
