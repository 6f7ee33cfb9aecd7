import type { Host, Request } from "../../harnesses/definition.ts";

/** Files by path: their text, or the file that they link to. */
export type Files = Record<string, string | { link: string } | undefined>;

export const UUID = "01a2e162-6aa8-7b62-965a-79ce72147a09";

/** The fake host has POSIX paths. */
export const posixTest = (name: string, fn: () => void) =>
  Deno.test({ name, fn, ignore: Deno.build.os === "windows" });

export const plain = (value: unknown) => JSON.parse(JSON.stringify(value));

export function request(more: Partial<Request> = {}): Request {
  const fixed = { dir: "/private", nonce: "n", os: "linux", trustProject: false, addDirs: [] };
  return { mode: "readOnly", cwd: "/repo", ...fixed, ...more };
}

export function hostWith(files: Files, env: Record<string, string> = {}): Host {
  const under = (dir: string) => Object.keys(files).filter((path) => path.startsWith(`${dir}/`));
  const target = (path: string) => typeof files[path] === "object" ? files[path].link : path;
  return {
    env: (name) => env[name],
    home: () => "/home/u",
    read: (path) => files[target(path)] as string | undefined,
    list: (dir) => [...new Set(under(dir).map((path) => path.slice(dir.length + 1).split("/")[0]))],
    realPath: (path) => path in files || under(path).length > 0 ? target(path) : undefined,
  };
}
