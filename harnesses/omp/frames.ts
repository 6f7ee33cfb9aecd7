// OMP's RPC mode cuts the text in a frame of over 1 MiB, unless it may send the frame in chunks.
import { Buffer } from "node:buffer";
import type { Json } from "../definition.ts";
import { obj, parseJson, str } from "../shared/json.ts";

export const CHUNKED_PROTOCOL = 2;

export class Frames {
  #chunks: Buffer[] = [];

  /** Takes a chunk, and returns the frame that it completes. */
  add({ index, count, data }: Json): Json | undefined {
    if (index === 0) this.#chunks = [];
    if (this.#chunks.push(Buffer.from(str(data) ?? "", "base64")) !== count) return;
    const frame = parseJson(Buffer.concat(this.#chunks.splice(0)).toString());
    return frame === undefined ? { type: "rpc_frame_error" } : obj(frame);
  }
}
