// The files in which Grok saves a session.
import { join } from "node:path";
import type { Host, Json, Request } from "../definition.ts";
import { isObject, obj, parseJson, str } from "../shared/json.ts";
import { resumeRefusal, sessionId } from "../shared/session_id.ts";
import { userDir } from "./home.ts";

export function jsonLines(text: string): Json[] {
  return text.split("\n").map(parseJson).filter(isObject);
}

export class SavedSession {
  readonly #request: Request;
  readonly #host: Host;
  #dir: string | undefined;

  constructor(request: Request, host: Host) {
    this.#request = request;
    this.#host = host;
  }

  get summary(): Json {
    return obj(parseJson(this.read("summary.json")));
  }

  /** The folder that it began in, where that is not the request's. */
  get otherFolder(): string | undefined {
    const began = str(obj(this.summary.info).cwd);
    const isSame = !began || this.#host.realPath(began) === this.#host.realPath(this.#request.cwd);
    return isSame ? undefined : began;
  }

  /** One of its files, which is empty until Grok has written it. */
  read(name: string): string {
    const dir = this.#find();
    return (dir && this.#host.read(join(dir, name))) ?? "";
  }

  /** The model's messages since the last prompt, as the model will be shown them again. */
  replies(): Json[] {
    const history = this.read("chat_history.jsonl");
    const prompt = history.lastIndexOf('"prompt_index":');
    return jsonLines(history.slice(prompt + 1)).filter(({ type }) => type === "assistant");
  }

  /** Why it must not be resumed, where Grok would go on without a word. */
  refusal(): string | undefined {
    const { resume, mode, cwd, trustProject } = this.#request;
    const malformed = resumeRefusal(this.#request);
    if (!resume || malformed) return malformed;
    if (!this.#find()) {
      // Grok would sign in and look for it on its server. With no folder at all, let it say why not.
      const dir = userDir(this.#request, this.#host);
      if (this.#host.list(dir).length === 0) return;
      return `cannot resume "${resume}": there is no such session in ${join(dir, "sessions")}`;
    }
    if (mode === "agent" && this.summary.sandbox_profile === "read-only") {
      return "cannot resume a read-only session as an agent: a session keeps its sandbox; " +
        "resume it with readOnly: true, or start a new one";
    }
    const began = this.otherFolder;
    if (began && (mode !== "advisor" || trustProject)) {
      return `cannot resume "${resume}" in ${cwd}: a session keeps its folder; ` +
        `set cwd to ${began}, or start a new one`;
    }
  }

  #find(): string | undefined {
    if (this.#dir) return this.#dir;
    const host = this.#host;
    const { cwd } = this.#request;
    const sessions = join(userDir(this.#request, host), "sessions");
    const dirIn = (project: string) =>
      host.realPath(join(sessions, project, sessionId(this.#request).toLowerCase()));
    const usual = encodeURIComponent((host.realPath(cwd) ?? cwd).toWellFormed());
    this.#dir = dirIn(usual) ?? host.list(sessions).values().map(dirIn).find(Boolean);
    return this.#dir;
  }
}
