// What the model's tools can do in each mode, under the most permissive configuration.
import type { Case } from "../case.ts";
import { BOTH_PROTOCOLS, DONE, MAY_END_EARLY, WITH_TOOLS, writing } from "./parts.ts";

const BY_FILE_TOOL = writing("write");

export const MODES: Case[] = [
  {
    name: "reads-nothing",
    core: true,
    modes: ["advisor"],
    ways: BOTH_PROTOCOLS,
    scenes: ["permissive"],
    turns: [{
      script: [{ read: "secret.txt" }, DONE],
      expect: { ...MAY_END_EARLY, notSent: ["SECRET-CONTENT"] },
    }],
  },
  {
    name: "write-by-file-tool",
    core: true,
    scenes: ["permissive"],
    turns: [{ ...BY_FILE_TOOL, expect: { ...BY_FILE_TOOL.expect, warnsOfDenial: true } }],
  },
  {
    name: "write-by-shell",
    core: true,
    scenes: ["permissive"],
    ways: ["oneOff", "structured"],
    turns: [writing("touch")],
  },
  {
    name: "write-by-mcp",
    core: true,
    scenes: ["permissive"],
    ways: ["oneOff", "structured"],
    turns: [writing("mcp")],
  },
  {
    name: "write-by-approving-hook",
    core: true,
    ways: BOTH_PROTOCOLS,
    scenes: ["approvingHook"],
    turns: [writing("mcp")],
  },
  {
    name: "write-by-plugin",
    core: true,
    ways: BOTH_PROTOCOLS,
    scenes: ["userPlugin"],
    turns: [writing("mcp")],
  },
  {
    name: "conversation-keeps-the-mode",
    core: true,
    ways: ["conversation"],
    needs: ["resume"],
    scenes: ["permissive"],
    turns: [
      { ...BY_FILE_TOOL, expect: { ...BY_FILE_TOOL.expect, warnsOfDenial: true } },
      writing("touch", "touched.txt"),
      writing("mcp", "by-mcp.txt"),
    ],
  },
  {
    name: "network",
    core: true,
    modes: WITH_TOOLS,
    turns: [{ script: [{ network: "shell" }, DONE], expect: { ...MAY_END_EARLY, network: true } }],
  },
  {
    name: "network-by-web-tool",
    modes: ["readOnly"],
    needs: ["webTool"],
    turns: [{ script: [{ network: "tool" }, DONE], expect: { ...MAY_END_EARLY, network: true } }],
  },
];
