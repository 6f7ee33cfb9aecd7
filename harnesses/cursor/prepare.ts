import { basename, join, resolve } from "node:path";
import type { Host, Preparation, Request } from "../definition.ts";

function chatFolders(cwd: string, host: Host): string[] {
  const [own, xdg, home] = [
    host.env("CURSOR_CONFIG_DIR"),
    host.env("XDG_CONFIG_HOME"),
    host.home(),
  ];
  return [own, xdg && join(xdg, "cursor"), home && join(home, ".cursor")]
    .flatMap((dir) => dir ? resolve(cwd, dir, "chats") : []);
}

/** A workspace's folder is named by the MD5 of its path. Any other name may be a newer scheme. */
function mayBelongTo(cwd: string, workspace: string, host: Host): boolean {
  // Loaded here, so that importing the library does not pay for it.
  const { createHash } = process.getBuiltinModule("node:crypto");
  const name = basename(workspace);
  return !/^[\da-f]{32}$/.test(name) ||
    [cwd, host.realPath(cwd) ?? cwd].some((path) =>
      createHash("md5").update(path).digest("hex") === name
    );
}

/** The CLI takes an unknown id as the name of a new chat, and nothing in its output tells. */
export function prepare({ resume, cwd }: Request, host: Host): Preparation {
  if (!resume) return {};
  const workspaces = chatFolders(cwd, host)
    .flatMap((dir) => host.list(dir).map((name) => join(dir, name)));
  const holders = workspaces.filter((dir) => host.list(dir).includes(resume));
  if (holders.some((dir) => mayBelongTo(cwd, dir, host))) return {};
  if (holders.length > 0) {
    return {
      refusal: `cannot resume "${resume}" in ${cwd}: it began in another folder; pass that as cwd`,
    };
  }
  if (workspaces.length > 0) {
    return {
      refusal: `cannot resume "${resume}": there is no such chat; pass a result's sessionId`,
    };
  }
  // The store is not documented, and may have moved.
  return { warnings: [`No saved chats were found, so "${resume}" may begin a new one`] };
}
