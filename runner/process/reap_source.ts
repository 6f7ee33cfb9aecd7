// The npm package replaces this module with one that holds the whole code.
import { importOf } from "../runtime/standalone.ts";
import { REAP_URL } from "./reap.ts";

export const REAP_SOURCE: string | undefined = importOf("reap", REAP_URL);
