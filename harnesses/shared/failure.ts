// Sorts a CLI's errors into kinds. Codes outrank words, since a message may mention anything.
import type { ErrorKind, RunError } from "../types.ts";

type Signs = readonly (readonly [ErrorKind, RegExp])[];

const MAX_MESSAGE_LENGTH = 4000;

const anyOf = (...patterns: RegExp[]) =>
  new RegExp(patterns.map(({ source }) => source).join("|"), "i");

const STATUS_LABEL = /(?:^|\b(?:status(?:[ _]?code)?|HTTP(?:\/[\d.]+| error)?|error|code)\W{1,4})/;
const STATUS_NUMBER = /(4[0-2]\d|431|451|499|50\d|52\d|530)\b/;
const QUANTITY = /[.,]\d|[ -]?(?:\w+ )?(?:tokens|bytes|characters|chars|files|lines|items|ms)\b/;
const QUOTED_STATUS = new RegExp(
  `${STATUS_LABEL.source}${STATUS_NUMBER.source}(?!${QUANTITY.source})`,
  "i",
);

/** The makers' own names for their errors, in snake case or camel case. */
const CODES: Signs = [
  [
    "rate_limit",
    anyOf(
      /\b(rate_?limit|billing|overloaded)_?error\b|\b(rate|usage)_?limit_?(exceeded|reached)\b/,
      /\binsufficient_?(quota|credits|balance)\b|\bquota_?exceeded\b|\bresource_?exhausted\b/,
      /\busage_?not_?included\b|\bserver_?(is_?)?overloaded\b|\bbilling_\w+/,
    ),
  ],
  [
    "auth",
    anyOf(
      /\bauthentication_?(error|failed)\b|\binvalid_(api_key|grant)\b|\bapi_key_invalid\b/,
      /\b(refresh_)?token_(expired|reused|revoked|invalidated)\b|^(unauthorized|unauthenticated)$/,
    ),
  ],
  ["model", /\bmodel_?not_?(found|supported)\b/i],
];

/** An account that has nothing left to spend. xAI says so under 403, and Anthropic under 400. */
const SPENT = anyOf(
  /credit balance|out of (extra usage|(\w+ )?credits)|(all available|any|more|no) credits/,
  /insufficient (\w+ )?(credits?|balance|funds)|spend(ing)? (cap|limit)|payment required/,
  /usage limit|hit your [\w' ]{0,30}limit|(hour|daily|weekly|monthly|session) limit reached/,
);

const WORDS: Signs = [
  [
    "arguments",
    anyOf(
      /\b(unknown|unrecognized|unexpected|invalid) (option|argument|flag|subcommand)/,
      /\b(unknown|invalid) configuration field|flag provided but not defined/,
    ),
  ],
  [
    "rate_limit",
    anyOf(
      SPENT,
      /rate[ _-]?limit|too many requests|(?<!disk )quota|overloaded|high demand/,
      /at capacity|exhausted your capacity|plan, upgrade to|not included in your plan/,
    ),
  ],
  [
    "auth",
    anyOf(
      /unauthori[sz]ed|authenticat|authorization is required|auth (method|type)|credentials/,
      /not (logged|signed) in|(log|sign)(ging|ing)? ?in again|\/(login|auth)\b|login expired/,
      /(access|oauth|refresh) (token|session)[^\n]{0,40}(expired|revoked|not be refreshed)/,
      /api[ _-]?key|missing environment variable|oauth free tier/,
    ),
  ],
  [
    "model",
    anyOf(
      /(unknown|invalid|unsupported) model/,
      /model[^\n]{0,80}not[ _](found|exist|supported|available)/,
    ),
  ],
  [
    "network",
    anyOf(
      /ECONN|ENOTFOUND|EAI_AGAIN|ETIMEDOUT|fetch failed|unable to connect|network/,
      /(?<![a-z])connection|connection(error|failed|timeout)/,
      /socket|stream disconnected|error sending request|^terminated$/,
    ),
  ],
];

function kindIn(signs: Signs, text = ""): ErrorKind | undefined {
  return signs.find(([, pattern]) => pattern.test(text))?.[0];
}

function kindOf(message: string, status?: number, code?: string): ErrorKind {
  if (status === 401) return "auth";
  if (status === 402 || status === 429 || status === 529) return "rate_limit";
  // The other statuses each cover several causes, which a maker's code tells apart.
  const named = kindIn(CODES, code) ?? kindIn(CODES, message);
  if (named) return named;
  if (status === 403) return SPENT.test(message) ? "rate_limit" : "auth";
  if (status !== undefined && (status >= 500 || status === 408)) return "network";
  return kindIn(WORDS, message) ?? "failed";
}

/**
 * Classifies a CLI's error by its HTTP status and its maker's code, such as `insufficient_quota`,
 * whether they are given or quoted in the message, and else by its words.
 */
export function failure(message: string | undefined, status?: number, code?: string): RunError {
  const text = message?.trim().slice(0, MAX_MESSAGE_LENGTH) || "The CLI gave no reason";
  status ??= Number(QUOTED_STATUS.exec(text)?.[1]) || undefined;
  const error: RunError = { kind: kindOf(text, status, code), message: text };
  if (status !== undefined) error.status = status;
  return error;
}
