// What the command line and the MCP server both say about a result.
import type { InvokeOptions, InvokeResult } from "../harnesses/types.ts";
import type { Harness } from "./harness.ts";

export const NOT_PROVEN = "not run against the real binary";
export const MODE_LABELS = { advisor: "advisor", readOnly: "read-only", agent: "agent" } as const;

export function modeLabels({ definition }: Harness): string[] {
  return Object.entries(MODE_LABELS).filter(([mode]) => mode in definition.modes).map(([, label]) =>
    label
  );
}

/** The CLI's own JSON, the checked value, or the text. */
export function answerOf(result: InvokeResult, { structured }: InvokeOptions): string {
  if (structured) return result.stdout;
  return result.output === undefined ? result.text : JSON.stringify(result.output);
}

export function warningsOf({ warnings, toolCallsAsText }: InvokeResult): string[] {
  const invented = "The answer holds tool calls written as text (toolCallsAsText). " +
    "An advisor has no tools: nothing ran, and any result that it reports is made up";
  return toolCallsAsText ? [...warnings, invented] : warnings;
}

/** A harness, and what is installed of it. */
export interface Summary {
  id: string;
  name: string;
  installed: boolean;
  path: string | null;
  version: string | null;
  modes: string[];
  /** The version that the contracts ran on. */
  provenVersion: string | null;
  readOnlyNetwork: boolean | null;
  listsModels: boolean;
  install: string | null;
  note?: string;
}

export async function summarize(harness: Harness): Promise<Summary> {
  const { id, name, definition } = harness;
  let note = definition.provenVersion ? undefined : NOT_PROVEN;
  // One broken install must not hide the others.
  const found = await harness.detect().catch((error) => void (note = error.message));
  return {
    id,
    name,
    installed: !!found,
    path: found?.path ?? null,
    version: found?.version ?? null,
    modes: modeLabels(harness),
    provenVersion: definition.provenVersion ?? null,
    readOnlyNetwork: harness.readOnlyNetwork(),
    listsModels: !!definition.models,
    install: definition.install ?? null,
    ...note ? { note } : {},
  };
}
