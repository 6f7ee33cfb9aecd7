// Some functions travel into a CLI as source text, by way of `toString`. A user's bundler would
// rewrite them to call helpers of its own, which are not there, so the package fixes their text.
import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import * as esbuild from "esbuild";
import { ROOT } from "./clis.ts";

/** Any function that is used as a value may travel. One that is only called cannot. */
const AS_VALUE = /(?<![.\w])\w+(?=\s*[,;)}\]])/g;
const IMPORT = /^import [^;]*;$/gm;
const DECLARATION = /(?<=^|^export )(?:async )?function\*? (\w+)/gm;

async function compiled(source: string): Promise<string | undefined> {
  const result = await esbuild.transform(source, { loader: "ts", logLevel: "silent" }).catch(
    () => {},
  );
  return result?.code.trim();
}

/** The function that begins at `start`, as JavaScript, unless that is inside a template. */
async function functionAt(source: string, start: number): Promise<string | undefined> {
  if (await compiled(`${source.slice(0, start)}function probe() {}`) === undefined) return;
  const rest = source.slice(start);
  for (const { index } of rest.matchAll(/^\}$/gm)) {
    const code = await compiled(rest.slice(0, index + 1));
    if (code) return code;
  }
}

export const travelling: esbuild.Plugin = {
  name: "travelling",
  setup(build) {
    const sources = new Map(
      globSync(join(ROOT, "harnesses", "**", "*.ts")).map((
        path,
      ) => [path, readFileSync(path, "utf8")]),
    );
    const names = new Set(
      [...sources.values()].flatMap((source) => source.replace(IMPORT, "").match(AS_VALUE) ?? []),
    );
    build.onLoad({ filter: /\.ts$/ }, async ({ path }) => {
      const source = sources.get(path);
      if (source === undefined) return;
      let contents = source;
      for (const { 1: name, index } of source.matchAll(DECLARATION)) {
        const code = names.has(name) && await functionAt(source, index);
        if (code) contents += `\n${name}.toString = () => ${JSON.stringify(code)};`;
      }
      return { contents, loader: "ts" };
    });
  },
};
