import { join } from "node:path";
import type { Flag, Request } from "../../harnesses/definition.ts";
import type { Environment } from "../../harnesses/types.ts";

const PLACEHOLDER = /\{(value|json|file|cwd|dir|nonce)\}(?:(?<=\{file\})(\.\w+))?/g;

/** Fills in templates, and collects the files that they ask for. */
export class Expander {
  readonly files: Record<string, string> = {};
  /** Whether the last template took its value. */
  tookValue = false;
  readonly #request: Request;

  constructor(request: Request) {
    this.#request = request;
  }

  file(name: string, content: string): string {
    const path = join(this.#request.dir, name);
    this.files[path] = content;
    return path;
  }

  args(flag: Flag | undefined, value = "", fileName = "value"): string[] {
    this.tookValue = false;
    const template = typeof flag === "function" ? flag(value, this.#request) : flag ?? [];
    return template.map((arg) =>
      arg.replace(PLACEHOLDER, (_, name: string, extension = "") => {
        if (name === "cwd" || name === "dir" || name === "nonce") return this.#request[name];
        this.tookValue = true;
        if (name === "file") return this.file(fileName + extension, value);
        // TOML reads a JSON string too, except for a bare DEL.
        return name === "json" ? JSON.stringify(value).replaceAll("\x7f", "\\u007f") : value;
      })
    );
  }

  env(...layers: (Environment | undefined)[]): Environment {
    const entries = layers.flatMap((layer) => Object.entries(layer ?? {}));
    return Object.fromEntries(
      entries.map(([name, value]) => [name, value && this.args([value])[0]]),
    );
  }
}
