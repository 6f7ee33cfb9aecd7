import { Buffer } from "node:buffer";
import type { Image } from "../definition.ts";

export interface ImageSize {
  width: number;
  height: number;
}

const JPEG_FRAMES = [0xc0, 0xc1, 0xc2];
const FOURTEEN_BITS = 0x3fff;

function jpegSize(bytes: Buffer): ImageSize | undefined {
  for (let at = 2; bytes[at] === 0xff; at += 2 + bytes.readUInt16BE(at + 2)) {
    if (!JPEG_FRAMES.includes(bytes[at + 1])) continue;
    return { width: bytes.readUInt16BE(at + 7), height: bytes.readUInt16BE(at + 5) };
  }
}

function webpSize(bytes: Buffer): ImageSize | undefined {
  switch (bytes.toString("latin1", 12, 16)) {
    case "VP8 ":
      return {
        width: bytes.readUInt16LE(26) & FOURTEEN_BITS,
        height: bytes.readUInt16LE(28) & FOURTEEN_BITS,
      };
    case "VP8L": {
      const bits = bytes.readUInt32LE(21);
      return { width: (bits & FOURTEEN_BITS) + 1, height: (bits >> 14 & FOURTEEN_BITS) + 1 };
    }
    case "VP8X":
      return { width: bytes.readUIntLE(24, 3) + 1, height: bytes.readUIntLE(27, 3) + 1 };
  }
}

const READERS: Readonly<Record<string, (bytes: Buffer) => ImageSize | undefined>> = {
  "image/png": (bytes) => ({ width: bytes.readUInt32BE(16), height: bytes.readUInt32BE(20) }),
  "image/gif": (bytes) => ({ width: bytes.readUInt16LE(6), height: bytes.readUInt16LE(8) }),
  "image/jpeg": jpegSize,
  "image/webp": webpSize,
};

/** The size in pixels that an image's header states, where it has a whole one. */
export function imageSize({ mediaType, base64 }: Image): ImageSize | undefined {
  try {
    return READERS[mediaType]?.(Buffer.from(base64, "base64"));
  } catch {
    return undefined;
  }
}
