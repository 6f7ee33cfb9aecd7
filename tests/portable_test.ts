// Published code has to run on Node 22 and Bun too, and from inside a bundle.
import assert from "node:assert/strict";
import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import manifest from "../deno.json" with { type: "json" };
import { ROOT } from "./support/stand_in.ts";

const patterns = manifest.publish.include.flatMap((path) => [path, `${path}/**/*.ts`]);
const FILES = globSync(patterns, { cwd: ROOT }).map((path) => path.replaceAll("\\", "/"))
  .filter((path) => path.endsWith(".ts"));

const filesWith = (pattern) =>
  FILES.filter((file) => pattern.test(readFileSync(join(ROOT, file), "utf8"))).sort();

Deno.test("only runner/runtime uses Deno's global", () => {
  const users = filesWith(/\bDeno(\??\.\w|\[)|globalThis\.Deno/);
  assert.ok(users.includes("runner/runtime/deno_spawn.ts"));
  assert.deepEqual(users.filter((file) => !file.startsWith("runner/runtime/")), []);
});

Deno.test("only the modules that the npm package inlines ask where they are", () => {
  assert.deepEqual(filesWith(/import\.meta\.(?!main)/), [
    "fake_clis/record.ts",
    "runner/process/reap.ts",
  ]);
});

Deno.test("nothing uses a built-in that Node 22 lacks", () => {
  const newer =
    /DisposableStack|RegExp\.escape|Error\.isError|Promise\.try|\.(to|from)(Base64|Hex)\(|\bTemporal\./;
  assert.deepEqual(filesWith(newer), []);
});
