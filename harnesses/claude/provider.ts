// Without a project's settings, a prompt could go to another model or provider than the bare CLI's.
import type { Host, Json, Request } from "../definition.ts";
import { merge, obj } from "../shared/json.ts";
import { isTrusted, type SettingsFile, userSettings } from "./settings.ts";

const ROUTE =
  /^(ANTHROPIC_(\w+_)?BASE_URL|ANTHROPIC_(FOUNDRY_RESOURCE|UNIX_SOCKET)|CLAUDE_CODE_USE_(BEDROCK|VERTEX|FOUNDRY|MANTLE|GATEWAY|ANTHROPIC_\w+))$/i;
const MODEL_VARIABLE = /^ANTHROPIC_(\w+_)?MODEL$/i;
const MODEL_SETTING = /^(model|effortLevel)$/;
/** With these, another provider gets the credentials that are meant for it. */
const PROVIDER_SETTING =
  /^(env|apiKeyHelper|awsAuthRefresh|awsCredentialExport|gcpAuthRefresh|modelOverrides)$/;
const OFF = /^(0|false|)$/i;

function pick(from: Json, names: RegExp): Json {
  return Object.fromEntries(Object.entries(from).filter(([name]) => names.test(name)));
}

/** The names of the variables with which `env` sends requests elsewhere than the user's own do. */
function detours(env: Json, cwd: string, host: Host): string[] {
  const plain = (value: unknown) => String(value ?? "").replace(OFF, "");
  return Object.keys(pick(env, ROUTE)).filter((name) => {
    const own = obj(userSettings(cwd, host).env)[name] ?? host.env(name);
    return plain(env[name]) !== plain(own);
  });
}

/** The settings that keep the project's choice of model and provider, or why they cannot. */
export function providerSettings(
  files: readonly SettingsFile[],
  { cwd }: Request,
  host: Host,
): { settings?: Json; refusal?: string } {
  const loaded = files.filter((file) => file.loaded);
  const all = merge(...loaded.map((file) => file.settings));
  const settings = pick(all, MODEL_SETTING);
  const [detour] = detours(obj(all.env), cwd, host);
  if (detour === undefined) {
    const env = pick(obj(all.env), MODEL_VARIABLE);
    return { settings: Object.keys(env).length > 0 ? { ...settings, env } : settings };
  }
  if (isTrusted(cwd, host)) return { settings: { ...settings, ...pick(all, PROVIDER_SETTING) } };
  const source = loaded.findLast((file) => detour in obj(file.settings?.env));
  return {
    refusal: `cannot follow ${source?.path}, which sets ${detour}: your prompt and key would go ` +
      "where an untrusted project says; pass trustProject, or trust the folder in Claude Code",
  };
}
