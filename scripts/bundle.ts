// Turns the source into JavaScript for Node and Bun.
import { basename, dirname } from "node:path";
import * as esbuild from "esbuild";
import { ROOT } from "./clis.ts";
import { travelling } from "./travelling.ts";

const COMMON = {
  absWorkingDir: ROOT,
  bundle: true,
  platform: "node",
  format: "esm",
  target: "node22",
  logLevel: "warning",
  // An entry that runs by itself would also run inside any program that bundles it.
  define: { "import.meta.main": "false" },
} as const satisfies esbuild.BuildOptions;

/** Gives each x_source.ts the whole code of the function `x`: see runner/runtime/standalone.ts. */
const standalone: esbuild.Plugin = {
  name: "standalone",
  setup(build) {
    build.onLoad({ filter: /_source\.ts$/ }, async ({ path }) => {
      const name = basename(path, "_source.ts");
      const { outputFiles } = await esbuild.build({
        ...COMMON,
        stdin: {
          contents: `import { ${name} as main } from "./${name}.ts"; globalThis.${name} = main;`,
          resolveDir: dirname(path),
        },
        minify: true,
        write: false,
      });
      const code = JSON.stringify(outputFiles[0].text);
      return { contents: `export const ${name.toUpperCase()}_SOURCE = ${code};` };
    });
  },
};

/** Bundles our own modules. Gives the names of the packages that the output imports. */
export async function bundle(options: esbuild.BuildOptions): Promise<string[]> {
  try {
    const { metafile } = await esbuild.build({
      ...COMMON,
      packages: "external",
      plugins: [standalone, travelling],
      ...options,
      metafile: true,
    });
    const names = Object.values(metafile.outputs).flatMap(({ imports }) => imports)
      .filter(({ external, path }) => external && !path.startsWith("node:"))
      .map(({ path }) => /^(@[^/]+\/)?[^/]+/.exec(path)![0]);
    return [...new Set(names)].sort();
  } finally {
    await esbuild.stop();
  }
}
