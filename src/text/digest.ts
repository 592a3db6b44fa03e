import type { Bytes } from "./bytes.ts";

/**
 * A 64-bit checksum, in hex. It detects accidents, such as a repo-wide replace, and is no defence against forgery.
 * It is written out here because loading `node:crypto` takes a third as long as a whole run with nothing to do.
 */
export function digest(bytes: Bytes): string {
  let [high, low] = [0x811c9dc5, bytes.length];
  for (let at = 0; at < bytes.length; at++) {
    const byte = bytes.charCodeAt(at);
    high = Math.imul(high ^ byte, 0x01000193);
    low = Math.imul(low ^ byte, 0x85ebca6b);
    low ^= low >>> 13;
  }
  return (high >>> 0).toString(16).padStart(8, "0") + (low >>> 0).toString(16).padStart(8, "0");
}
