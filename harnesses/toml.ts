// Enough TOML for Codex's configuration. It reads every valid document and some invalid ones, which
// Codex then refuses by itself.
import type { Json } from "./definition.ts";
import { isObject } from "./json.ts";

type Table = Record<string, unknown>;

const BLANK = /(?:\s|#[^\n]*)*/y;
const BARE_KEY = /[\w-]+/y;
const SCALAR = /[\w+.:-]+(?: \d\d:[\w+.:-]+)?/y;
const STRINGS = [
  /"""(?:\r?\n)?((?:\\[^]|[^\\])*?"{0,2})"""(?!")/y,
  /'''(?:\r?\n)?([^]*?'{0,2})'''(?!')/y,
  /"((?:\\.|[^"\\\n])*)"/y,
  /'([^'\n]*)'/y,
];
const ESCAPE = /\\(?:x([\da-fA-F]{2})|u([\da-fA-F]{4})|U([\da-fA-F]{8})|\s+|([^]))/g;
const ESCAPES: Readonly<Record<string, string>> = {
  b: "\b",
  t: "\t",
  n: "\n",
  f: "\f",
  r: "\r",
  e: "\x1b",
};

function unescape(text: string): string {
  return text.replace(ESCAPE, (_, x, u, long, letter = "") => {
    const code = x ?? u ?? long;
    return code ? String.fromCodePoint(parseInt(code, 16)) : ESCAPES[letter] ?? letter;
  });
}

/** With no prototype, `__proto__` and `constructor` are keys like any other. */
const newTable = (): Table => Object.create(null);

class Reader {
  readonly #text: string;
  #at = 0;

  constructor(text: string) {
    this.#text = text;
  }

  document(): Table {
    const root = newTable();
    let table = root;
    while (this.#match(BLANK) && this.#at < this.#text.length) {
      if (this.#take("[[")) {
        const path = this.#key("]]");
        const list = this.#descend(root, path.slice(0, -1))[path.at(-1)!] ??= [];
        if (!Array.isArray(list)) this.#fail();
        list.push(table = newTable());
      } else if (this.#take("[")) table = this.#descend(root, this.#key("]"));
      else this.#pair(table);
    }
    return root;
  }

  #fail(): never {
    throw new SyntaxError(`Not TOML at offset ${this.#at}`);
  }

  #match(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.#at;
    const found = pattern.exec(this.#text);
    if (found) this.#at = pattern.lastIndex;
    return found;
  }

  #take(token: string): boolean {
    this.#match(BLANK);
    const found = this.#text.startsWith(token, this.#at);
    if (found) this.#at += token.length;
    return found;
  }

  #descend(table: Table, path: string[]): Table {
    for (const name of path) {
      const child = table[name] ??= newTable();
      const next = Array.isArray(child) ? child.at(-1) : child;
      table = isObject(next) ? next : this.#fail();
    }
    return table;
  }

  #string(): string | undefined {
    this.#match(BLANK);
    for (const pattern of STRINGS) {
      const found = this.#match(pattern);
      if (found) return found[0].startsWith('"') ? unescape(found[1]) : found[1];
    }
  }

  #key(closing: string): string[] {
    const path: string[] = [];
    do path.push(this.#string() ?? this.#match(BARE_KEY)?.[0] ?? this.#fail()); while (
      this.#take(".")
    );
    return this.#take(closing) ? path : this.#fail();
  }

  #pair(table: Table): void {
    const path = this.#key("=");
    const name = path.pop()!;
    const parent = this.#descend(table, path);
    if (name in parent) this.#fail();
    parent[name] = this.#value();
  }

  #items(closing: string, read: () => void): void {
    while (!this.#take(closing)) {
      read();
      if (!this.#take(",")) return this.#take(closing) ? undefined : this.#fail();
    }
  }

  #value(): unknown {
    if (this.#take("[")) {
      const list: unknown[] = [];
      this.#items("]", () => list.push(this.#value()));
      return list;
    }
    if (this.#take("{")) {
      const table = newTable();
      this.#items("}", () => this.#pair(table));
      return table;
    }
    const text = this.#string();
    if (text !== undefined) return text;
    const word = this.#match(SCALAR)?.[0] ?? this.#fail();
    if (word === "true" || word === "false") return word === "true";
    if (!/^[+-]?(\d|inf$|nan$)/.test(word)) this.#fail();
    // Dates, inf and nan stay as they were written.
    const number = Number(word.replaceAll("_", ""));
    return Number.isNaN(number) ? word : number;
  }
}

/** The document's table, or `undefined` when it is not TOML. */
export function parseToml(text: string): Json | undefined {
  try {
    return new Reader(text).document();
  } catch {
    return undefined;
  }
}

/** A value on one line, without the keys whose value is `undefined`. */
export function inlineToml(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(inlineToml).join(",")}]`;
  if (!isObject(value)) return JSON.stringify(value).replaceAll("\x7f", "\\u007f");
  const pairs = Object.entries(value).filter(([, item]) => item !== undefined).map(([key, item]) =>
    `${/^[\w-]+$/.test(key) ? key : inlineToml(key)}=${inlineToml(item)}`
  );
  return `{${pairs.join(",")}}`;
}

/** The arguments that override one key of the configuration. A table merges into the user's. */
export function setting(key: string, value: unknown): string[] {
  return ["-c", `${key}=${inlineToml(value)}`];
}
