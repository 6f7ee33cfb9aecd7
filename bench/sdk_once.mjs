// A whole program that calls the Claude SDK once. It is JavaScript, so Node has no types to strip.
import { readFileSync } from "node:fs";
import { query } from "../.clis/peers/node_modules/@anthropic-ai/claude-agent-sdk/sdk.mjs";

const options = {
  pathToClaudeCodeExecutable: process.argv[2],
  tools: [],
  strictMcpConfig: true,
  settingSources: ["user"],
};
for await (const message of query({ prompt: readFileSync(0, "utf8"), options })) {
  if (message.type === "result") console.log(message.result);
}
