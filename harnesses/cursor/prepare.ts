import { join, resolve } from "node:path";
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

/** The CLI takes an unknown id as the name of a new chat, and nothing in its output tells. */
export function prepare({ resume, cwd }: Request, host: Host): Preparation {
  if (!resume) return {};
  const workspaces = chatFolders(cwd, host)
    .flatMap((dir) => host.list(dir).map((name) => join(dir, name)));
  if (workspaces.some((dir) => host.list(dir).includes(resume))) return {};
  if (workspaces.length > 0) {
    return {
      refusal: `cannot resume "${resume}": there is no such chat; pass a result's sessionId`,
    };
  }
  // The store is not documented, and may have moved.
  return { warnings: [`No saved chats were found, so "${resume}" may begin a new one`] };
}
