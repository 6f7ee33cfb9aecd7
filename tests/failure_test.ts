import assert from "node:assert/strict";
import * as fc from "fast-check";
import { failure } from "../harnesses/shared/failure.ts";

const RUNS = { seed: 20270104, numRuns: 300 };

const WORDINGS = {
  rate_limit: [
    "API Error: 400 You're out of extra usage. Add more at claude.ai/settings/usage",
    "Credit balance is too low",
    "You've hit your limit · resets 3pm",
    "You've hit your monthly spend limit",
    "Your workspace is out of credits. Add credits to continue.",
    "You hit your spend cap set in your workspace.",
    "Selected model is at capacity. Please try a different model.",
    "To use Codex with your ChatGPT plan, upgrade to Plus: https://chatgpt.com/explore/plus.",
    "Quota exceeded. Check your plan and billing details.",
    "You have exhausted your capacity on this model.",
    "API error (status 403 Forbidden): Your team has used all available credits",
    "unexpected status 402: no",
    "Rate limit reached for this API key",
  ],
  auth: [
    "No auth type is selected. Please configure an auth type",
    "Qwen OAuth free tier was discontinued on 2026-04-15.",
    "Your access token could not be refreshed. Please log out and sign in again.",
    "Your access token could not be refreshed because your refresh token has expired.",
    "Manual authorization is required but the current session is non-interactive.",
    "Opening authentication page in your browser. Do you want to continue? [Y/n]:",
    "OAuth token has been revoked",
    "Not logged in · Please run /login",
    'HTTP 400 {"reason":"API_KEY_INVALID"}',
    "API Error: 403 Request not allowed",
  ],
  network: [
    "502 Bad Gateway",
    "HTTP/1.1 503",
    '{"status_code":500}',
    "fetch failed",
    "APIConnectionError",
  ],
  model: ["The model `m9` does not exist", '404 {"code":"model_not_found"}'],
  arguments: ["error: unknown option '--api-key'"],
  failed: [
    "Error: 512 tokens is below the minimum",
    "Error: 500 tokens is below the minimum",
    "429 input tokens were dropped",
    "Error: 401,000 is too large",
    "SyntaxError: no export named 'ClientConnection'",
    "write: Disk quota exceeded",
  ],
};

const wording = fc.constantFrom(...Object.values(WORDINGS).flat());

for (const [kind, messages] of Object.entries(WORDINGS)) {
  Deno.test(`failure: the makers' wordings for ${kind}`, () => {
    assert.deepEqual(messages.filter((message) => failure(message).kind !== kind), []);
  });
}

Deno.test("failure: a count is not reported as a status", () => {
  for (const message of WORDINGS.failed) assert.equal(failure(message).status, undefined, message);
});

Deno.test("failure: a status with one meaning outranks any words, given or quoted", () => {
  const statuses = fc.constantFrom([401, "auth"], [402, "rate_limit"], [429, "rate_limit"]);
  const labels = fc.constantFrom("", "HTTP ", "API Error: ", "unexpected status ", '"code":');
  fc.assert(
    fc.property(statuses, labels, wording, ([status, kind], label, words) => {
      assert.deepEqual(failure(words, status), { kind, message: words, status });
      const message = `${label}${status}: ${words}`;
      assert.deepEqual(failure(message), { kind, message, status });
    }),
    RUNS,
  );
});

Deno.test("failure: a maker's code outranks words and a status with several meanings", () => {
  const codes = fc.constantFrom(
    ["usageLimitExceeded", "rate_limit"],
    ["serverOverloaded", "rate_limit"],
    ["billing_error", "rate_limit"],
    ["unauthorized", "auth"],
    ["authentication_failed", "auth"],
  );
  fc.assert(
    fc.property(codes, fc.constantFrom(400, 403, 503), wording, ([code, kind], status, words) => {
      assert.equal(failure(words, status, code).kind, kind);
    }),
    RUNS,
  );
  assert.equal(failure("fetch failed", undefined, "other").kind, "network");
});

Deno.test("failure: any text gives a short message that classifies the same way again", () => {
  const parts = fc.array(fc.oneof(wording, fc.string({ unit: "binary" })), { maxLength: 4 });
  fc.assert(
    fc.property(parts, fc.constantFrom("", "x".repeat(5000)), (parts, tail) => {
      const error = failure(parts.join(" ") + tail);
      assert.ok(error.message.length > 0 && error.message.length <= 4000);
      assert.deepEqual(failure(error.message), error);
    }),
    RUNS,
  );
});
