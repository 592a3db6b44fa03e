import type { Bytes } from "./bytes.ts";

const sum = Buffer.alloc(8);

/**
 * A 64-bit checksum, in hex. It detects accidents, such as a repo-wide replace, and is no defence against forgery.
 * It is written out here because loading `node:crypto` takes a third as long as a whole run with nothing to do.
 */
export function digest(bytes: Bytes | Uint8Array): string {
  let high = 0x811c9dc5;
  let low = bytes.length;
  for (let at = 0; at < bytes.length; at++) {
    const byte = typeof bytes === "string" ? bytes.charCodeAt(at) : (bytes[at] as number);
    high = Math.imul(high ^ byte, 0x01000193);
    low = Math.imul(low ^ byte, 0x85ebca6b);
    low ^= low >>> 13;
  }
  sum.writeInt32BE(high | 0, 0);
  sum.writeInt32BE(low, 4);
  return sum.toString("hex");
}
