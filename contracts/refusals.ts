// The HTTP errors with which the makers' servers refuse a request, in their own words.
import type { Refusal } from "./model.ts";
import type { Wire } from "./protocols.ts";

export interface HttpError {
  status: number;
  body: object;
}

const TYPES: Readonly<Record<number, string>> = {
  401: "authentication_error",
  404: "not_found_error",
  429: "rate_limit_error",
};

export function plainError(status: number): HttpError {
  const error = { type: TYPES[status] ?? "api_error", code: status, message: `scripted ${status}` };
  return { status, body: { type: "error", error } };
}

function anthropic(status: number, type: string, message: string): HttpError {
  return { status, body: { type: "error", error: { type, message } } };
}

function openAi(status: number, code: string, message: string): HttpError {
  return { status, body: { error: { message, type: code, param: null, code } } };
}

function google(code: number, status: string, message: string, details?: object[]): HttpError {
  return { status: code, body: { error: { code, message, status, details } } };
}

const NO_QUOTA = "You exceeded your current quota, please check your plan and billing details.";

const OPENAI: Readonly<Record<Refusal, HttpError>> = {
  quota: openAi(429, "insufficient_quota", NO_QUOTA),
  billing: openAi(402, "payment_required", "Insufficient Balance"),
  login: openAi(401, "invalid_api_key", "Incorrect API key provided: dummy."),
  overloaded: openAi(
    503,
    "server_is_overloaded",
    "The engine is currently overloaded, please try again later.",
  ),
};

export const REFUSALS: Readonly<Record<Wire, Readonly<Record<Refusal, HttpError>>>> = {
  messages: {
    quota: anthropic(
      400,
      "invalid_request_error",
      "You're out of extra usage. Add more at claude.ai/settings/usage and keep going.",
    ),
    billing: anthropic(
      402,
      "billing_error",
      "Your credit balance is too low to access the Anthropic API.",
    ),
    login: anthropic(
      401,
      "authentication_error",
      "OAuth token has expired. Please obtain a new token or refresh your existing token.",
    ),
    overloaded: anthropic(529, "overloaded_error", "Overloaded"),
  },
  responses: {
    ...OPENAI,
    quota: openAi(429, "usage_limit_reached", "The usage limit has been reached"),
  },
  chat: OPENAI,
  gemini: {
    quota: google(429, "RESOURCE_EXHAUSTED", NO_QUOTA, [{
      "@type": "type.googleapis.com/google.rpc.QuotaFailure",
      violations: [{ quotaId: "GenerateRequestsPerDayPerProjectPerModel-FreeTier" }],
    }]),
    billing: google(402, "RESOURCE_EXHAUSTED", "Your prepayment credits are depleted."),
    login: google(400, "INVALID_ARGUMENT", "API key not valid. Please pass a valid API key.", [{
      "@type": "type.googleapis.com/google.rpc.ErrorInfo",
      reason: "API_KEY_INVALID",
    }]),
    overloaded: google(503, "UNAVAILABLE", "The model is overloaded. Please try again later."),
  },
};
