import type { Bytes } from "./bytes.ts";

/** A text is summed as the state is read and as it is written, and again for each client that has it. */
const known = new Map<Bytes, string>();

/**
 * A 64-bit checksum, in hex. It detects accidents, such as a repo-wide replace, and is no defence against forgery.
 * It is written out here because loading `node:crypto` takes a third as long as a whole run with nothing to do.
 */
export function digest(bytes: Bytes): string {
  const remembered = known.get(bytes);
  if (remembered) return remembered;
  let [high, low] = [0x811c9dc5, bytes.length];
  for (let at = 0; at < bytes.length; at++) {
    const byte = bytes.charCodeAt(at);
    high = Math.imul(high ^ byte, 0x01000193);
    low = Math.imul(low ^ byte, 0x85ebca6b);
    low ^= low >>> 13;
  }
  const sum = (high >>> 0).toString(16).padStart(8, "0") + (low >>> 0).toString(16).padStart(8, "0");
  known.set(bytes, sum);
  return sum;
}
