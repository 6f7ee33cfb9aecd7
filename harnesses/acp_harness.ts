import type { Dialect, HarnessDefinition, Template } from "./definition.ts";
import { AcpAgentParser } from "./protocols/acp_agent.ts";

/** The options of {@linkcode acpHarness}. */
export interface AcpHarnessOptions extends
  Pick<
    HarnessDefinition,
    "id" | "name" | "binary" | "install" | "login" | "versionArgs" | "env" | "helpers"
  > {
  /** The arguments that make the program speak ACP on stdin and stdout. */
  args?: Template;
}

/**
 * Defines a harness for any agent that speaks the Agent Client Protocol. It has agent mode only,
 * since the protocol cannot take an agent's tools away, and it approves each call that it is asked
 * about.
 *
 * @example
 * ```ts
 * import { acpHarness, registerHarness } from "@agntn/harnesses";
 *
 * const kimi = registerHarness(
 *   acpHarness({ id: "kimi", name: "Kimi Code", binary: "kimi", args: ["acp"] }),
 * );
 * const { text } = await kimi.invoke("Mend the failing test", { tools: true });
 * ```
 */
export function acpHarness({ args = [], ...rest }: AcpHarnessOptions): HarnessDefinition {
  const dialect: Dialect = {
    modes: { agent: { args } },
    flags: { model: [], effort: [], resume: [], images: [] },
  };
  return {
    limits: [
      "Whether the agent takes `model`, `effort`, `resume` and `images` is known once it has started. If it does not, the run fails before the prompt is sent.",
      "ACP has no word for a retry, a cut answer or background work unless the agent gives one, so a result is as true as the agent's own report.",
      "`usage` is given for a session's first turn only, where the agent reports any.",
    ],
    ...rest,
    ...dialect,
    streamsText: true,
    live: {
      ...dialect,
      serves: () => true,
      parser: (report, request) => new AcpAgentParser(report, request),
    },
  };
}
