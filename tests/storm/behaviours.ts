// What a model may do with one prompt. Every text that it writes carries that prompt's nonce.

/** No line repeats, since a CLI may stop that as a loop. */
const LONG = Array.from({ length: 20_000 }, (_, at) => `Wörds ✓ ${at}.\n`).join("");

const answer = (nonce) => ({ text: `Answer ${nonce}.` });
const broken =
  (more) => ({ nonce }) => [{ text: `Half ${nonce} `, ...more }, { text: `rest ${nonce}.` }];
const stalling = ({ nonce }) => [{ text: `So far ${nonce}`, then: "stall" }];
const delegating = (call) => ({ nonce, calls }) => [
  { text: `Delegating ${nonce}.`, call: calls[call](`SUBTASK-${nonce}`) },
  answer(nonce),
];
const building = (call, seconds) => ({ nonce, calls }) => [
  { text: `Building ${nonce}.`, call: calls[call](`sleep ${seconds}; touch built-${nonce}`) },
  answer(nonce),
];

/**
 * `steps` are the replies in order. `fails` lists the errors that may end the turn, and `mustFail`
 * rules out success. `needs` names the tool call that it takes, which only an agent gets.
 */
export const BEHAVIOURS = {
  plain: { weight: 4, steps: ({ nonce }) => [answer(nonce)] },
  long: {
    steps: ({ nonce }) => [{ text: `${LONG}End ${nonce}.` }],
  },
  length: { weight: 2, steps: broken({ finish: "length" }), fails: ["incomplete"] },
  filter: { steps: broken({ finish: "filter" }), fails: ["incomplete"] },
  ended: { steps: broken({ then: "end" }), fails: ["incomplete", "network"] },
  dropped: { steps: broken({ then: "drop" }), fails: ["incomplete", "network"] },
  errored: { steps: broken({ then: "error" }), fails: ["incomplete", "network", "rate_limit"] },
  empty: { steps: ({ nonce }) => [{}, answer(nonce)], fails: ["incomplete"] },
  http500: { steps: ({ nonce }) => [{ status: 500 }, answer(nonce)] },
  billing: {
    steps: () => Array(50).fill({ refusal: "billing" }),
    fails: ["rate_limit"],
    mustFail: true,
  },
  login: { steps: () => Array(50).fill({ refusal: "login" }), fails: ["auth"], mustFail: true },

  abortInAnswer: { steps: stalling, stop: "abort", fails: ["aborted"], mustFail: true },
  crashInAnswer: { steps: stalling, stop: "crash", fails: ["failed"], mustFail: true },
  abortAnyTime: { steps: ({ nonce }) => [answer(nonce)], stop: "soon", fails: ["aborted"] },
  deadline: { steps: ({ nonce }) => [answer(nonce)], stop: "deadline", fails: ["timeout"] },
  afterCrash: { steps: ({ nonce }) => [answer(nonce)], stop: "before" },

  command: { needs: "shell", steps: building("shell", 0.2), builds: "always" },
  background: {
    weight: 3,
    needs: "background",
    steps: building("background", 1.2),
    builds: "alone",
  },
  subagent: { needs: "subagent", steps: delegating("subagent"), delegates: true },
  backgroundSubagent: {
    needs: "backgroundSubagent",
    steps: delegating("backgroundSubagent"),
    delegates: true,
  },
};
