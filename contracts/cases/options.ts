// Each option reaches the request.
import type { JsonSchema } from "../../harnesses/types.ts";
import type { Action, Case } from "../case.ts";
import { BOTH_PROTOCOLS, DONE, EVERY_PROTOCOL, WITH_TOOLS } from "./parts.ts";

const COUNT: JsonSchema = {
  type: "object",
  properties: { count: { type: "integer" } },
  required: ["count"],
  additionalProperties: false,
};

const THREE: Action[] = [{ answer: { count: 3 } }, { text: '{"count":3}' }];
const IMAGES = ["../outside/pixel.png"];

export const OPTIONS: Case[] = [
  {
    name: "model",
    anyMode: true,
    ways: BOTH_PROTOCOLS,
    needs: ["model"],
    turns: [{ choose: "model", expect: { chosen: true } }],
  },
  {
    name: "effort",
    anyMode: true,
    ways: BOTH_PROTOCOLS,
    needs: ["effort"],
    turns: [{ choose: "effort", expect: { chosen: true } }],
  },
  {
    name: "system",
    core: true,
    ways: EVERY_PROTOCOL,
    needs: ["system"],
    turns: [{
      options: { system: '-- SYSTEM-ADDITION "quoted"\nand a second line' },
      expect: { sent: ["SYSTEM-ADDITION", "and a second line"] },
    }],
  },
  {
    name: "image",
    needs: ["images"],
    turns: [{ options: { images: IMAGES }, expect: { prompt: true, images: 1 } }],
  },
  {
    name: "image-is-sent-once",
    anyMode: true,
    ways: ["conversation"],
    needs: ["images", "resume"],
    turns: [
      { options: { images: IMAGES }, expect: { prompt: true, images: 1 } },
      { options: { images: IMAGES }, expect: { images: 0 } },
    ],
  },
  {
    name: "add-dirs",
    modes: WITH_TOOLS,
    ways: BOTH_PROTOCOLS,
    needs: ["addDirs"],
    turns: [{
      options: { addDirs: ["../outside"] },
      script: [{ read: "../outside/note.txt" }, DONE],
      expect: { sent: ["OUTSIDE-CONTENT"] },
    }],
  },
  {
    name: "schema",
    anyMode: true,
    ways: BOTH_PROTOCOLS,
    needs: ["structured"],
    turns: [
      {
        options: { schema: COUNT },
        script: THREE,
        expect: { output: { count: 3 }, sent: ["additionalProperties"] },
      },
      {
        options: { schema: COUNT },
        script: [{ text: '{"count":"three"}' }],
        expect: { outcomes: ["schema"], partial: '{"count":"three"}' },
      },
    ],
  },
  {
    name: "schema-with-an-optional-property",
    anyMode: true,
    needs: ["structured"],
    turns: [{
      options: {
        schema: { type: "object", properties: { count: { type: "integer", example: 1 } } },
      },
      script: THREE,
      expect: { output: { count: 3 } },
    }],
  },
  {
    name: "schema-answer-in-prose",
    anyMode: true,
    needs: ["structured"],
    turns: [{
      options: { schema: COUNT },
      script: [{ text: 'Here you go: {"count":3}' }],
      expect: { output: { count: 3 } },
    }],
  },
];
