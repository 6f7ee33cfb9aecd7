// The runner's reads of the user's files: on a definition's behalf, and for attachments.
import { readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import type { Host, Image } from "../../harnesses/definition.ts";
import type { Environment } from "../../harnesses/types.ts";
import { codeOf, messageOf, refuse, show } from "../errors.ts";
import { childEnv } from "../process/environment.ts";
import { resolvePath } from "../process/resolve.ts";
import { allowed, demand } from "../runtime/permissions.ts";
import { OS } from "../runtime/system.ts";

const MAX_FILE_BYTES = 32 * 1024 * 1024;
const MISSING = ["ENOENT", "ENOTDIR", "ENAMETOOLONG", "ELOOP", "EINVAL"];
const QUIETLY = { throwIfNoEntry: false };

export const HOME_VARIABLE: string = OS === "windows" ? "USERPROFILE" : "HOME";

/** Reads `path`. A file that is there and cannot be read is an error, as it may hold a deny rule. */
function attempt<T>(path: string, read: () => T): T | undefined {
  demand("read", path, `read ${show(path)}`);
  try {
    return read();
  } catch (error) {
    if (MISSING.includes(codeOf(error) ?? "")) return;
    refuse(`Cannot read ${show(path)}: ${messageOf(error)}`);
  }
}

function readBytes(path: string): Uint8Array | undefined {
  const info = attempt(path, () => statSync(path, QUIETLY));
  if (!info?.isFile()) return;
  if (info.size > MAX_FILE_BYTES) refuse(`Cannot read ${show(path)}: it is over 32 MiB`);
  return attempt(path, () => readFileSync(path));
}

export function hostFor(env: Environment | undefined): Host {
  return {
    env: (name) => childEnv(env, name),
    home: () => childEnv(env, HOME_VARIABLE) || undefined,
    read(path) {
      const bytes = readBytes(path);
      return bytes && new TextDecoder().decode(bytes);
    },
    list: (path) => attempt(path, () => readdirSync(path)) ?? [],
    realPath: (path) => attempt(path, () => realpathSync.native(path)),
  };
}

const IMAGE_TYPES: Readonly<Record<string, RegExp>> = {
  "image/png": /^89504e470d0a1a0a/,
  "image/jpeg": /^ffd8ff/,
  "image/gif": /^474946383[79]61/,
  "image/webp": /^52494646.{8}57454250/,
};

export function readImage(given: string): Image {
  const path = resolvePath(given);
  const bytes = Buffer.from(
    readBytes(path) ?? refuse(`Cannot attach ${show(given)}: there is no such file`),
  );
  const head = bytes.toString("hex", 0, 12);
  const mediaType = Object.keys(IMAGE_TYPES).find((type) => IMAGE_TYPES[type].test(head)) ??
    refuse(`Cannot attach ${show(given)}: it is not a PNG, JPEG, GIF or WebP image`);
  return { path, mediaType, base64: bytes.toString("base64") };
}

/** Resolves a folder to read. Where Deno may not look at it, the CLI is left to. */
export function checkedDir(given: string): string {
  const path = resolvePath(given);
  if (allowed("read", path) && !attempt(path, () => statSync(path))?.isDirectory()) {
    refuse(`Option addDirs names ${show(given)}, which is not a directory`);
  }
  return path;
}
