// A definition whose CLI prints reports as they are, so that a test can say exactly what it means.
import { Harness } from "../../runner/harness.ts";

export const text = (text) => ({ type: "text", text });
export const done = (more) => ({ type: "done", ...more });
export const tasks = (...kinds) => ({
  type: "background",
  tasks: kinds.map((kind) => ({ kind, name: `a ${kind}` })),
});
export const UNPROMPTED = { type: "unprompted" };

export function reporting(script = "", more = {}) {
  const spec = { args: ["-c", script, "stand-in"] };
  const dialect = {
    modes: { advisor: { ...spec, tools: [] }, agent: spec },
    flags: { resume: ["{value}"], images: [] },
    parser: (report) => ({
      event: report,
      ...more.speaks?.(report),
      start: () => report({ type: "send", value: "start" }),
      prompt: ({ prompt, images }) => report({ type: "send", value: `${prompt} ${images.length}` }),
    }),
  };
  const { live, speaks: _, ...rest } = more;
  const own = { id: "reporting", name: "Reporting", binary: "sh" };
  return { ...own, ...dialect, live: live && { ...dialect, ...live }, ...rest };
}

export const reporter = (script, more) => new Harness(reporting(script, more));
