// The flags that Pi's forks have kept.
import type { Flags } from "../definition.ts";

export const FLAGS: Flags = {
  model: ["--model", "{value}"],
  effort: ["--thinking", "{value}"],
  // Text that happened to name a file would be replaced by that file.
  system: ["--append-system-prompt", "{file}"],
  addDirs: [],
  ephemeral: ["--no-session"],
  images: ["@{value}"],
};
