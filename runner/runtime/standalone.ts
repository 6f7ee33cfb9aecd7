// Code that runs in a process of its own. The function `x` lives in x.ts, and x_source.ts gives an
// ES module that has it in scope: an import here, and its bundled code in the npm package, since a
// program that is itself bundled has no file of ours to import.

/** Gives nothing when `url` is a bundle's, whose import would run the whole program again. */
export function importOf(name: string, url: string): string | undefined {
  if (!new RegExp(`/${name}\\.[jt]s$`).test(url)) return;
  return `import { ${name} } from ${JSON.stringify(url)};`;
}
