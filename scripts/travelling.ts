// Some functions travel into a CLI as source text, by way of `toString`. A user's bundler would
// rewrite them to call helpers of its own, which are not there, so the package fixes their text.
import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import * as esbuild from "esbuild";
import { ROOT } from "./clis.ts";

/** Any function that is used as a value may travel. One that is only called cannot. */
const AS_VALUE = /(?<![.\w])\w+(?=\s*[,;)}\]])/g;
const IMPORT = /^import [^;]*;$/gm;
/** The formatter puts the last brace of a top-level function, and no other, alone on a line. */
const DECLARATION = /^(?:export )?((?:async )?function\*? (\w+)[^]*?^\})$/gm;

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
      let contents = sources.get(path);
      if (contents === undefined) return;
      for (const [, declaration, name] of [...contents.matchAll(DECLARATION)]) {
        if (!names.has(name)) continue;
        const { code } = await esbuild.transform(declaration, { loader: "ts" });
        contents += `\n${name}.toString = () => ${JSON.stringify(code.trim())};`;
      }
      return { contents, loader: "ts" };
    });
  },
};
