// An agent on the official ACP SDK, which does what its prompt says.
import process from "node:process";
import { Readable, Writable } from "node:stream";
import { agent, ndJsonStream, RequestError } from "@agentclientprotocol/sdk";

const MODELS = [{ value: "m1", name: "Small" }, { value: "m2", name: "Large" }];

let model = "m1";
let turns = 0;
let cancel = () => {};

function settings() {
  const options = [{ group: "all", name: "All", options: MODELS }];
  const setting = { id: "llm", name: "Model", category: "model", currentValue: model, options };
  return { configOptions: [{ type: "select", ...setting }] };
}

function tell(client, update, sessionId = "s1") {
  return client.notify("session/update", { sessionId, update });
}

function say(client, text, sessionId?) {
  const update = { sessionUpdate: "agent_message_chunk", content: { type: "text", text } };
  return tell(client, update, sessionId);
}

async function useTool(client) {
  const toolCall = { toolCallId: "t1", title: "Write" };
  await say(client, "Writing");
  await tell(client, { sessionUpdate: "tool_call", ...toolCall });
  const { outcome } = await client.request("session/request_permission", {
    sessionId: "s1",
    toolCall,
    options: ["allow_always", "reject_once", "allow_once"]
      .map((kind) => ({ kind, name: kind, optionId: `id-${kind}` })),
  });
  const change = { sessionUpdate: "tool_call_update", toolCallId: "t1" };
  await tell(client, { ...change, rawInput: { path: "a" }, rawOutput: outcome.optionId });
  await tell(client, { ...change, status: "completed" });
  await say(client, "Another session's words", "s2");
}

async function answer({ client, params: { prompt: [{ text }] } }) {
  turns += 1;
  if (text === "login") throw RequestError.authRequired();
  if (text === "tool") await useTool(client);
  const cancelled = new Promise((resolve) => cancel = () => resolve("cancelled"));
  await say(client, `${model} turn ${turns}`);
  const stopReason = await ({ cut: "max_tokens", stall: cancelled }[text] ?? "end_turn");
  const usage = { inputTokens: 10 * turns, outputTokens: turns, totalTokens: 11 * turns };
  return { stopReason, usage };
}

agent()
  .onRequest("initialize", () => ({ protocolVersion: 1, agentCapabilities: { loadSession: true } }))
  .onRequest("session/new", () => ({ sessionId: "s1", ...settings() }))
  .onRequest("session/load", async ({ client }) => {
    await say(client, "An earlier answer");
    return settings();
  })
  .onRequest("session/set_config_option", ({ params }) => {
    model = params.value;
    return settings();
  })
  .onRequest("session/prompt", answer)
  .onNotification("session/cancel", () => cancel())
  .connect(ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin)));
