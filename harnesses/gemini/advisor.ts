// The advisor's policy can be dropped without a word, and --skip-trust lets a project's .env in.
import { join } from "node:path";
import type { Host, Preparation, Request } from "../definition.ts";
import { ancestors } from "../shared/paths.ts";

export const POLICY = '[[rule]]\ntoolName = "*"\ndecision = "deny"\npriority = 999\n';

const SYSTEM_POLICIES: Readonly<Record<string, string>> = {
  darwin: "/Library/Application Support/GeminiCli/policies",
  windows: "C:\\ProgramData\\gemini-cli\\policies",
};

const ASSIGNMENT = /^[^\S\r\n]*(?:export[^\S\r\n]+)?([\w.-]+)(?=\s*[=:])/gm;
/** These choose a login or a model, and can neither start a program nor redirect a request. */
const HARMLESS =
  /^(GEMINI_(API_KEY|MODEL)|GOOGLE_(API_KEY|CLOUD_(PROJECT|PROJECT_ID|LOCATION)|GENAI_USE_(VERTEXAI|GCA)))$/;

/** The variables that a project's .env files would add, BASH_ENV and LD_PRELOAD for two. */
function projectVariables(cwd: string, host: Host): string[] {
  const names = new Set<string>();
  for (const dir of ancestors(cwd)) {
    if (dir === host.home()) break;
    for (const path of [join(dir, ".gemini", ".env"), join(dir, ".env")]) {
      for (const [, name] of host.read(path)?.matchAll(ASSIGNMENT) ?? []) names.add(name);
    }
  }
  return [...names].filter((name) => !HARMLESS.test(name) && host.env(name) === undefined);
}

export function prepareAdvisor({ cwd, dir, os, trustProject }: Request, host: Host): Preparation {
  const policies = SYSTEM_POLICIES[os] ?? "/etc/gemini-cli/policies";
  if (host.list(policies).some((name) => name.endsWith(".toml"))) {
    return {
      refusal: `cannot take its tools away while ${policies} holds a policy, which makes the CLI ` +
        "ignore ours; use another harness, or retry with tools: true",
    };
  }
  if (dir.includes(",")) {
    return {
      refusal: `cannot load its policy from ${dir}, as it splits a path at a comma; ` +
        "set TMPDIR to a folder without one",
    };
  }
  // The CLI looks for them from its real directory, and never overwrites a variable that is set.
  const masked = trustProject ? [] : projectVariables(host.realPath(cwd) ?? cwd, host);
  const missed = masked.filter((name) => /^(GEMINI|GOOGLE)_|_PROXY$/i.test(name));
  return {
    env: {
      ...Object.fromEntries(masked.map((name) => [name, ""])),
      // This decides whether the project's settings are read. --skip-trust takes effect after that.
      GEMINI_CLI_TRUST_WORKSPACE: String(trustProject),
      // A container may not see the policy, and it runs the project's sandbox.bashrc.
      GEMINI_SANDBOX: "false",
      // An editor's other folders would be open to @path.
      GEMINI_CLI_IDE_WORKSPACE_PATH: "",
    },
    warnings: missed.length > 0
      ? [`Left out ${missed.join(", ")} of the project's .env; pass trustProject to load it`]
      : [],
  };
}
