// MCP servers run outside the sandbox, so read-only mode has to withdraw their approvals one by one.
import { join } from "node:path";
import type { Host, Preparation } from "../definition.ts";
import { merge, obj, parseJson } from "../shared/json.ts";
import { type Layer, mapValues, type Settings } from "./config.ts";
import { setting } from "../shared/toml.ts";

/** Such a hook is asked even when the approval policy is "never". */
function hookMayApprove({ dir, config }: Layer, host: Host): boolean {
  const file = obj(parseJson(host.read(join(dir, "hooks.json")) ?? ""));
  return [config.hooks, file.hooks].some((hooks) => obj(hooks).PermissionRequest !== undefined);
}

/** Makes each tool that does not declare itself read-only ask for an approval that it cannot get. */
export function restrictMcp({ layers, config }: Settings, host: Host): Preparation {
  const all = merge(...layers.map((layer) => layer.config.mcp_servers));
  if (Object.keys(all).length === 0) return {};
  const loaded = obj(config.mcp_servers);
  const hooked = layers.find((layer) => layer.loaded && hookMayApprove(layer, host));
  const ask = (mode: unknown) => mode === "prompt" ? mode : "writes";
  const servers = mapValues(all, (server, name) => {
    // Codex should not load this one at all, and refuses a server without a command.
    if (!Object.hasOwn(loaded, name)) return { enabled: false, command: "disabled" };
    if (hooked) return { enabled: false };
    const { default_tools_approval_mode: fallback, tools } = obj(loaded[name]);
    return {
      default_tools_approval_mode: ask(fallback),
      tools: mapValues(obj(server).tools, (_, tool) => ({
        approval_mode: ask(obj(obj(tools)[tool]).approval_mode ?? fallback),
      })),
    };
  });
  return {
    args: setting("mcp_servers", servers),
    warnings: hooked &&
      [`MCP servers are off: a PermissionRequest hook in ${hooked.dir} could approve a write`],
  };
}
