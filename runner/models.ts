import type { HarnessDefinition } from "../harnesses/definition.ts";
import type { ListModelsOptions, ModelsResult } from "../harnesses/types.ts";
import { runProbe } from "./connection/version.ts";
import { refuse, show } from "./errors.ts";
import { optionsProblem } from "./plan/options.ts";
import { planProbe } from "./plan/probe.ts";
import { locate } from "./plan/program.ts";

export async function listModels(
  definition: HarnessDefinition,
  given: ListModelsOptions,
): Promise<ModelsResult> {
  const listing = definition.models ?? refuse(`Harness ${definition.id} has no model listing`);
  const problem = optionsProblem(given, "list");
  if (problem) refuse(problem);
  const { search = "", ...options } = given;
  const native = search ? listing.search : undefined;
  const plan = planProbe(
    definition,
    { ...listing, args: native ?? listing.args, value: search },
    options,
  );
  const result = await runProbe(plan, () => locate(definition, options), options);
  if (result.error) return { ...result, models: [] };
  const models = listing.parse(result.stdout, result.stderr);
  if (!models) {
    const message = `The output is not a model listing: ${show(result.stdout)}`;
    return { ...result, exitCode: 1, error: { kind: "incomplete", message }, models: [] };
  }
  const wanted = native ? "" : search.toLowerCase();
  return { ...result, models: models.filter(({ id }) => id.toLowerCase().includes(wanted)) };
}
