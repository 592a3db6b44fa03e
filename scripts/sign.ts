// Ad hoc code signatures for macOS, which refuses to run a program whose signature does not match it.
// Bun leaves its own on an Intel binary, though our code has changed the pages that it covers.
import { createHash } from "node:crypto";

const PAGE_BITS = 12;
const PAGE_BYTES = 2 ** PAGE_BITS;
const HASH_BYTES = 32;
const SHA_256 = 2;
/** A signature starts with a list of its parts. Ours has one, the code directory: a header, a name and each page's hash. */
const LIST_BYTES = 20;
const HEADER_BYTES = 88;
/** The name and the flags that a linker gives. */
const NAME = "a.out\0";
const AD_HOC_BY_LINKER = 0x20002;

/** Where the load commands that we need start, in a 64-bit Mach-O file. */
function loadCommands(binary: Buffer): { signature: number; text: number; linkEdit: number } {
  const [SEGMENT, CODE_SIGNATURE] = [0x19, 0x1d];
  const found = new Map<string, number>();
  for (let at = 32, left = binary.readUInt32LE(16); left > 0; left--, at += binary.readUInt32LE(at + 4)) {
    const type = binary.readUInt32LE(at);
    if (type === CODE_SIGNATURE) found.set("signature", at);
    if (type === SEGMENT) found.set(binary.toString("latin1", at + 8, at + 24).replaceAll("\0", ""), at);
  }
  const [signature, text, linkEdit] = ["signature", "__TEXT", "__LINKEDIT"].map((name) => found.get(name));
  if (!signature || !text || !linkEdit) throw new Error("This is not a Mach-O program with a place for a signature.");
  return { signature, text, linkEdit };
}

function bigEndian(...numbers: number[]): Buffer {
  return Buffer.from(numbers.map((number) => number.toString(16).padStart(8, "0")).join(""), "hex");
}

/** The program with an ad hoc signature in place of the one that it has. */
export function signedAdHoc(binary: Buffer): Buffer {
  const { signature, text, linkEdit } = loadCommands(binary);
  const code = Buffer.from(binary.subarray(0, binary.readUInt32LE(signature + 8)));
  const pages = Math.ceil(code.length / PAGE_BYTES);
  const directoryBytes = HEADER_BYTES + NAME.length + pages * HASH_BYTES;
  const signatureBytes = LIST_BYTES + directoryBytes;

  // The signature ends the last segment. Its size and the segment's, on disk and in memory, are in
  // the first page, so they are set before it is hashed.
  code.writeUInt32LE(signatureBytes, signature + 12);
  const linkEditBytes = code.length + signatureBytes - code.readUInt32LE(linkEdit + 40);
  code.writeUInt32LE(linkEditBytes, linkEdit + 48);
  code.writeUInt32LE(Math.ceil(linkEditBytes / PAGE_BYTES) * PAGE_BYTES, linkEdit + 32);

  const [LIST_MAGIC, DIRECTORY_MAGIC, VERSION, MAIN_PROGRAM] = [0xfade0cc0, 0xfade0c02, 0x20400, 1];
  const [hashesAt, nameAt, textBytes] = [HEADER_BYTES + NAME.length, HEADER_BYTES, code.readUInt32LE(text + 48)];
  const hashes = Array.from({ length: pages }, (_, page) =>
    createHash("sha256")
      .update(code.subarray(page * PAGE_BYTES, (page + 1) * PAGE_BYTES))
      .digest(),
  );
  return Buffer.concat([
    code,
    bigEndian(LIST_MAGIC, signatureBytes, 1, 0, LIST_BYTES),
    bigEndian(DIRECTORY_MAGIC, directoryBytes, VERSION, AD_HOC_BY_LINKER, hashesAt, nameAt, 0, pages, code.length),
    Buffer.from([HASH_BYTES, SHA_256, 0, PAGE_BITS]),
    // No team, and the executable segment starts at 0.
    Buffer.alloc(32),
    bigEndian(0, textBytes, 0, MAIN_PROGRAM),
    Buffer.from(NAME),
    ...hashes,
  ]);
}
