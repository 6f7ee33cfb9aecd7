import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { readRecording } from "../../fake_clis/recording.ts";
import { recordingPath } from "../../fake_clis/replayer.ts";

export function recordingsOf({ id }) {
  const dir = dirname(recordingPath(id, "any"));
  return (existsSync(dir) ? [...Deno.readDirSync(dir)] : []).map(({ name }) => {
    const [test, mode] = name.split(".");
    const file = `${dir}/${name}`;
    return { test, mode, file, ...readRecording(file) };
  }).sort((a, b) => a.file.localeCompare(b.file));
}
