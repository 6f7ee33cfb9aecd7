// The files from which Grok takes its settings, rules and hooks.
import { join } from "node:path";
import type { Host, Request } from "../definition.ts";
import { filesIn } from "../shared/paths.ts";
import { userDir } from "./home.ts";

const GROK_FILES = [
  ...["config.toml", "managed_config.toml", "requirements.toml"],
  ...["trusted_folders.toml", "sandbox.toml"],
];
const VENDOR_FILES = [".claude/settings.json", ".claude/settings.local.json", ".cursor/hooks.json"];
const PLUGIN_FOLDERS = ["plugins", "installed-plugins"];

function settingsIn(grokDir: string, host: Host): string[] {
  const inside = (folder: string) => filesIn(join(grokDir, folder), host);
  return [
    ...GROK_FILES.map((name) => join(grokDir, name)),
    ...inside("hooks"),
    ...PLUGIN_FOLDERS.flatMap(inside).map((plugin) => join(plugin, "hooks", "hooks.json")),
  ];
}

/** The user's, and those in `projectDirs`. */
export function settingsFiles(
  projectDirs: readonly string[],
  request: Request,
  host: Host,
): string[] {
  const grokDirs = [userDir(request, host), ...projectDirs.map((dir) => join(dir, ".grok"))];
  const vendorDirs = [host.home() ?? request.cwd, ...projectDirs];
  return [
    ...grokDirs.flatMap((dir) => settingsIn(dir, host)),
    ...vendorDirs.flatMap((dir) => VENDOR_FILES.map((name) => join(dir, name))),
  ];
}
