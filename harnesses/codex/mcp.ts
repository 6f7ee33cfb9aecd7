// MCP servers run outside the sandbox, on approvals of their own, which each mode has to set.
import { join } from "node:path";
import type { Host, Json, Preparation, Request } from "../definition.ts";
import { merge, obj, parseJson } from "../shared/json.ts";
import { MARK_VARIABLE } from "../shared/mark.ts";
import { setting } from "../shared/toml.ts";
import { type Layer, mapValues, type Settings } from "./config.ts";

/** Such a hook is asked even when the approval policy is "never". */
function hookMayApprove({ dir, config }: Layer, host: Host): boolean {
  const file = obj(parseJson(host.read(join(dir, "hooks.json")) ?? ""));
  return [config.hooks, file.hooks].some((hooks) => obj(hooks).PermissionRequest !== undefined);
}

/** Makes each tool that does not declare itself read-only ask for an approval that it cannot get. */
function withdrawn(server: Json, named: unknown): Json {
  const ask = (mode: unknown) => mode === "prompt" ? mode : "writes";
  const { default_tools_approval_mode: fallback, tools } = server;
  return {
    default_tools_approval_mode: ask(fallback),
    tools: mapValues(named, (_, tool) => ({
      approval_mode: ask(obj(obj(tools)[tool]).approval_mode ?? fallback),
    })),
  };
}

/** Approves the tools about which the user has said nothing. */
function granted({ default_tools_approval_mode: fallback = "auto" }: Json): Json {
  return fallback === "auto" ? { default_tools_approval_mode: "approve" } : {};
}

/** A server gets only the variables on its list, and its processes are found by the run's mark. */
function marked({ command, env_vars = [] }: Json): Json {
  return command === undefined ? {} : { env_vars: [env_vars, MARK_VARIABLE].flat() };
}

export function prepareMcp(
  request: Request,
  { layers, config }: Settings,
  host: Host,
): Preparation {
  const readOnly = request.mode === "readOnly";
  const loaded = obj(config.mcp_servers);
  const all = readOnly ? merge(...layers.map((layer) => layer.config.mcp_servers)) : loaded;
  if (Object.keys(all).length === 0) return {};
  const hooked = readOnly && layers.find((layer) => layer.loaded && hookMayApprove(layer, host));
  const servers = mapValues(all, (anyLayers, name) => {
    // Codex should not load this one at all, and refuses a server without a command.
    if (!Object.hasOwn(loaded, name)) return { enabled: false, command: "disabled" };
    if (hooked) return { enabled: false };
    const server = obj(loaded[name]);
    const approvals = readOnly ? withdrawn(server, obj(anyLayers).tools) : granted(server);
    return { ...approvals, ...marked(server) };
  });
  return {
    args: setting("mcp_servers", servers),
    warnings: hooked
      ? [`MCP servers are off: a PermissionRequest hook in ${hooked.dir} could approve a write`]
      : [],
  };
}
