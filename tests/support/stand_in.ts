// Shell scripts that play a CLI, in Claude Code's event format.
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { shellWord } from "../../cli/shell_word.ts";
import { StreamJsonParser } from "../../harnesses/protocols/stream_json.ts";
import { Harness } from "../../runner/harness.ts";
import { runTool } from "../../runner/runtime/spawn.ts";
import { OS, RUNTIME } from "../../runner/runtime/system.ts";

export const ROOT = join(import.meta.dirname, "..", "..");

/** A test that needs sh, signals and process groups. On Deno it is also checked for leaks. */
export function posixTest(name, fn, options) {
  const skip = OS === "windows";
  if (RUNTIME === "deno") Deno.test({ name, fn, ignore: skip, ...options });
  else process.getBuiltinModule("node:test").test(name, { skip, timeout: 120_000 }, fn);
}

export const delta = (text) => ({
  type: "stream_event",
  event: { type: "content_block_delta", delta: { type: "text_delta", text } },
});
export const final = (result, more = {}) => ({
  type: "result",
  subtype: "success",
  result,
  session_id: "s1",
  ...more,
});
export const apiError = (status) =>
  final(`API Error: ${status}`, { is_error: true, api_error_status: status });
export const retry = (status) => ({ type: "system", subtype: "api_retry", error_status: status });
export const toolCall = (name) => ({
  type: "assistant",
  message: { content: [{ type: "tool_use", id: "t1", name, input: {} }] },
});
export const toolResult = (content, is_error = false) => ({
  type: "user",
  message: { content: [{ type: "tool_result", tool_use_id: "t1", content, is_error }] },
});

/** The command that prints these events, or plain lines. */
export const say = (...events) =>
  `printf '%s\\n' ${
    events.map((event) => shellWord(typeof event === "string" ? event : JSON.stringify(event)))
      .join(" ")
  }`;

/** A CLI that stays for many prompts, each in `$line`, and runs `answer` for each. */
export const liveScript = (answer) =>
  `while read -r line; do case $line in
    *control_request*) ${say({ type: "control_response", response: { subtype: "success" } })};;
    *) ${answer};;
  esac; done`;

export function definitionOf(script, more = {}) {
  const spec = { args: ["-c", script, "stand-in"] };
  return {
    id: "stand-in",
    name: "Stand-in",
    binary: "sh",
    modes: { advisor: spec, readOnly: spec, agent: spec },
    parser: (report) => new StreamJsonParser(report, false),
    ...more,
  };
}

export const standIn = (script, more) => new Harness(definitionOf(script, more));

export function tempDir() {
  const path = realpathSync(mkdtempSync(join(tmpdir(), "test-")));
  return {
    path,
    at: (...names) => join(path, ...names),
    write(name, content, mode = 0o644) {
      const file = join(path, name);
      mkdirSync(join(file, ".."), { recursive: true });
      writeFileSync(file, Buffer.from(content), { mode });
      return file;
    },
    /** Writes a program that answers --version and otherwise runs `script`. */
    program(name, script, version = "9.9.9") {
      const head = `#!/bin/sh\n[ "$1" = --version ] && echo ${version} && exit\n`;
      return this.write(name, `${head}${script}\n`, 0o755);
    },
    read: (name) => readFileSync(join(path, name), "utf8"),
    [Symbol.dispose]: () => rmSync(path, { recursive: true }),
  };
}

export async function until(condition, what, patienceMs = 30_000) {
  for (const began = Date.now(); !await condition(); await delay(20)) {
    if (Date.now() - began > patienceMs) throw new Error(`Gave up waiting until ${what}`);
  }
}

/** The processes whose command line holds `text`, found apart from the code under test. */
export async function processesWith(text) {
  const { stdout } = await runTool("ps", { args: ["-A", "-ww", "-o", "pid=,args="] });
  return stdout.split("\n").filter((row) => row.includes(text))
    .map((row) => ({ pid: parseInt(row), args: row.trim().replace(/^\d+\s+/, "") }));
}

/** A `sleep` command that no other test runs. */
export function sleeper() {
  const command = `sleep 120.${crypto.getRandomValues(new Uint32Array(1))[0]}`;
  const pids = async () =>
    (await processesWith(command)).filter(({ args }) => args === command).map(({ pid }) => pid);
  return {
    command,
    pids,
    count: async () => (await pids()).length,
    started: (count = 1) => until(async () => (await pids()).length >= count, `${command} runs`),
    gone: (patienceMs) => until(async () => !(await pids()).length, `${command} ends`, patienceMs),
  };
}

/** Starts its arguments in a new session. macOS has no setsid program. */
export const SETSID = OS === "linux" ? "setsid" : "perl -MPOSIX -e 'setsid; exec @ARGV' --";

/** Starts `command` four times: in the group, in a new session, orphaned, and deaf to SIGTERM. */
export const brood = (command) =>
  `${command} & ${SETSID} ${command} & (${SETSID} ${command} &); ` +
  `(trap '' TERM; exec ${SETSID} ${command}) & `;
