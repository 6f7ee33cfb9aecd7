// The prompt and the options of a run, from arguments, files and stdin.
import { createReadStream } from "node:fs";
import { isObject } from "../harnesses/shared/json.ts";
import type { InvokeOptions, JsonSchema } from "../harnesses/types.ts";
import { codeOf, messageOf, refuse, show } from "../runner/errors.ts";
import { MAX_PROMPT_BYTES } from "../runner/plan/options.ts";
import { isTerminal, standardInput } from "../runner/runtime/stdio.ts";

const SILENCE_MS = 5000;

export interface RunFlags extends
  Pick<
    InvokeOptions,
    | "tools"
    | "readOnly"
    | "model"
    | "effort"
    | "cwd"
    | "system"
    | "resume"
    | "ephemeral"
    | "trustProject"
    | "binary"
  > {
  json?: boolean;
  timeout?: number;
  idleTimeout?: number;
  promptFile?: string;
  stdin: boolean;
  image?: string[];
  schema?: string;
  addDir?: string[];
  extraArg?: string[];
  fallback?: string[];
  output: "text" | "result" | "events";
}

/** Reads to the end. With `patienceMs`, gives up on a source that is silent for that long. */
async function readText(
  source: AsyncIterable<Uint8Array>,
  name: string,
  patienceMs?: number,
): Promise<string> {
  const reader = source[Symbol.asyncIterator]();
  const chunks: Uint8Array[] = [];
  for (let bytes = 0;;) {
    const { promise, resolve, reject } = Promise.withResolvers<
      IteratorResult<Uint8Array> | void
    >();
    const timer = patienceMs ? setTimeout(resolve, patienceMs) : undefined;
    reader.next().then(resolve, reject);
    const read = await promise.catch((error) => {
      const why = codeOf(error) === "ENOENT" ? "there is no such file" : messageOf(error);
      refuse(`Cannot read ${name}: ${why}`);
    }).finally(() => clearTimeout(timer));
    if (!read) {
      refuse(
        "Standard input is open but has been silent for 5 s: " +
          "add - after the prompt to wait for it, or pass --no-stdin to go ahead without it",
      );
    }
    if (read.done) break;
    chunks.push(read.value);
    if ((bytes += read.value.length) > MAX_PROMPT_BYTES) {
      refuse(`Cannot read ${name}: it is over the limit of 32 MiB`);
    }
  }
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(Buffer.concat(chunks));
  } catch {
    refuse(`Cannot read ${name}: it is not UTF-8 text; save or convert it as UTF-8`);
  }
}

function readFile(path: string): Promise<string> {
  return readText(createReadStream(path), show(path));
}

/** A saved prompt, without its editor's line ends and the blank lines around it. */
function tidy(text: string): string {
  const unix = text.replace(/\r\n?/g, "\n").trimEnd();
  return unix.slice(unix.lastIndexOf("\n", unix.search(/\S/)) + 1);
}

export async function readPrompt(words: readonly string[], flags: RunFlags): Promise<string> {
  const waits = words.includes("-");
  const given = words.filter((word) => word !== "-");
  if (given.length > 1) {
    refuse(`Expected one prompt, and got ${given.length} arguments: put the prompt in quotes`);
  }
  if (waits && !flags.stdin) refuse("Cannot both wait for stdin (-) and ignore it (--no-stdin)");
  const fromFile = flags.promptFile !== undefined && flags.promptFile !== "-";
  if (fromFile) given.push(tidy(await readFile(flags.promptFile!)));
  if (given.length > 0 && !/\S/.test(given.at(-1)!) && fromFile) {
    refuse(`The prompt is empty: ${show(flags.promptFile)} holds no text`);
  }
  const patient = waits || flags.promptFile === "-";
  if (patient || flags.stdin && !isTerminal("stdin")) {
    const patience = given.length > 0 && !patient ? SILENCE_MS : undefined;
    const piped = await readText(standardInput(), "standard input", patience);
    // Beside a prompt, what is piped is data, such as a diff, whose line ends may be the point.
    if (/\S/.test(piped)) given.push(given.length > 0 ? piped : tidy(piped));
  }
  if (given.length === 0) {
    refuse("The prompt is empty: give it as an argument, with --prompt-file, or on stdin");
  }
  return given.join("\n\n");
}

async function readSchema(source: string): Promise<JsonSchema> {
  const inline = source.trimStart().startsWith("{");
  const text = inline ? source : await readFile(source);
  const name = inline ? "The --schema value" : `The schema file ${show(source)}`;
  let schema: unknown;
  try {
    schema = JSON.parse(text);
  } catch (error) {
    refuse(`${name} is not JSON: ${messageOf(error)}`);
  }
  return isObject(schema) ? schema : refuse(`${name} must hold a JSON object`);
}

export async function readOptions(flags: RunFlags): Promise<InvokeOptions> {
  const { tools, readOnly, model, effort, cwd, system, resume, trustProject, binary } = flags;
  return {
    ...{ tools, readOnly, model, effort, cwd, system, resume, trustProject, binary },
    ephemeral: flags.ephemeral,
    structured: flags.json,
    timeoutMs: flags.timeout,
    idleTimeoutMs: flags.idleTimeout,
    images: flags.image,
    addDirs: flags.addDir,
    extraArgs: flags.extraArg,
    schema: flags.schema === undefined ? undefined : await readSchema(flags.schema),
  };
}
