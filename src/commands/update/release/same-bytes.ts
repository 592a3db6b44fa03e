import { closeSync, openSync, readSync, statSync } from "node:fs";

const PIECE_BYTES = 2 ** 18;

/** Compares two files piece by piece: a binary is too large to hold twice. */
export function sameBytes(a: string, b: string): boolean {
  const { size } = statSync(a);
  if (size !== statSync(b).size) return false;
  const [first, second] = [openSync(a, "r"), openSync(b, "r")];
  const [left, right] = [Buffer.alloc(PIECE_BYTES), Buffer.alloc(PIECE_BYTES)];
  try {
    for (let offset = 0; offset < size; offset += PIECE_BYTES) {
      if (readSync(first, left) !== readSync(second, right) || !left.equals(right)) return false;
    }
    return true;
  } finally {
    closeSync(first);
    closeSync(second);
  }
}
