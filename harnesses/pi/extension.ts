// A private extension, for what Pi would otherwise keep to itself.
import type { Host, Request } from "../definition.ts";
import { NO_IMAGES } from "../protocols/pi_events.ts";

/** Pi loads a file with this ending as it is, and compiles any other. */
export const EXTENSION_FILE = "extension.mjs";

export const EXTENSION: string = `export default function (pi) {
  // With no user interface, Pi drops all that an extension tells the user, its MCP client included.
  pi.on("session_start", (_, { hasUI, ui }) => {
    if (hasUI) return;
    ui.notify = (message, level) => {
      const label = level === "warning" || level === "error" ? "Warning: " : "";
      console.error(label + String(message).replace(/\\s+/g, " "));
    };
  });

  pi.on("input", ({ images, source }, { model, ui }) => {
    if (source === "extension" || !images?.length || model?.input.includes("image") !== false) return;
    ui.notify(\`The model \${model.id} ${NO_IMAGES}\`, "error");
    return { action: "handled" };
  });
}
`;

/** Loading it slows the start a little, so a one-off run that it could not serve goes without. */
export function needsExtension(request: Request, dirs: readonly string[], host: Host): boolean {
  const speakers = request.mode === "agent" ? ["extensions", "mcp.json"] : ["extensions"];
  return Boolean(request.images?.length) ||
    dirs.some((dir) => host.list(dir).some((name) => speakers.includes(name)));
}
