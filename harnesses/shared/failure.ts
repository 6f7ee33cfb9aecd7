import type { ErrorKind, RunError } from "../types.ts";

const STATUS =
  /(?:^|\b(?:status(?: code)?|HTTP(?: error)?|API Error|error|code)\W{1,4})([45]\d\d)\b/i;

const KINDS: readonly (readonly [ErrorKind, RegExp])[] = [
  [
    "arguments",
    /\b(unknown|unrecognized|unexpected|invalid) (option|argument|flag|subcommand|configuration field)|flag provided but not defined/i,
  ],
  [
    "auth",
    /unauthori[sz]ed|authenticat|not (logged|signed) in|\/login\b|api[ _-]?key|credentials|auth method|missing environment variable/i,
  ],
  ["rate_limit", /rate[ _-]?limit|too many requests|quota|usage limit|overloaded|credit balance/i],
  [
    "model",
    /(unknown|invalid|unsupported) model|model[^\n]{0,80}(not[ _]found|not exist|not supported|not available)/i,
  ],
  [
    "network",
    /ECONN|ENOTFOUND|EAI_AGAIN|ETIMEDOUT|fetch failed|connection|unable to connect|network|socket|stream disconnected|error sending request|^terminated$/i,
  ],
];

function kindOf(message: string, status: number | undefined): ErrorKind {
  if (status === 401 || status === 403) return "auth";
  if (status === 429 || status === 529) return "rate_limit";
  if (status !== undefined && (status >= 500 || status === 408)) return "network";
  return KINDS.find(([, pattern]) => pattern.test(message))?.[0] ?? "failed";
}

/** Classifies a CLI's error by its HTTP status, given or quoted, and else by its words. */
export function failure(message: string | undefined, status?: number): RunError {
  const text = message?.trim().slice(0, 4000) || "The CLI gave no reason";
  status ??= Number(STATUS.exec(text)?.[1]) || undefined;
  const error: RunError = { kind: kindOf(text, status), message: text };
  if (status !== undefined) error.status = status;
  return error;
}
