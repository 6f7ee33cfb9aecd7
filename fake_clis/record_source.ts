// The npm package replaces this module with one that holds the whole code.
import { importOf } from "../runner/runtime/standalone.ts";
import { RECORD_URL } from "./record.ts";

export const RECORD_SOURCE: string | undefined = importOf("record", RECORD_URL);
