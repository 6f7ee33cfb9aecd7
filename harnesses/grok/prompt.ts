import type { Host, Image, Request } from "../definition.ts";
import { imageSize } from "../shared/image_size.ts";
import { shieldMentions } from "../shared/mentions.ts";

const MIN_SIDE = 8;
const MIN_PIXELS = 512;

/** Grok attaches the file that the next word after an `@` names, even one that a rule denies. */
export function shield(prompt: string, request: Request, host: Host): string {
  return shieldMentions(prompt, request, host, { filesOnly: true, spaced: true });
}

/** Grok would send the prompt without a tiny image. */
export function imageRefusal(images: readonly Image[]): string | undefined {
  for (const image of images) {
    const size = imageSize(image);
    if (!size) continue;
    const { width, height } = size;
    if (Math.min(width, height) >= MIN_SIDE && width * height >= MIN_PIXELS) continue;
    return `cannot send ${image.path}: it is ${width}x${height}, and an image needs ${MIN_SIDE} ` +
      `pixels a side and ${MIN_PIXELS} in all; scale it up`;
  }
}
