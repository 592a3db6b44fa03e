import { createHash } from "node:crypto";
import { expect, test } from "vitest";
import { signedAdHoc } from "../../scripts/sign.ts";

const [TEXT, LINK_EDIT, SIGNATURE] = [32, 104, 176];
const CODE_BYTES = 9000;

/** A Mach-O file with two segments, whose last 3,000 bytes are a signature that no longer matches. */
function staleProgram() {
  const file = Buffer.alloc(CODE_BYTES + 3000, "stale").fill(0, 0, 200);
  const put = (at, ...numbers) => numbers.map((number, index) => file.writeUInt32LE(number, at + 4 * index));
  put(0, 0xfeedfacf, 0, 0, 2, 3);
  for (const [at, name, offset, size] of [
    [TEXT, "__TEXT", 0, 8192],
    [LINK_EDIT, "__LINKEDIT", 8192, file.length - 8192],
  ]) {
    put(at, 0x19, 72);
    file.write(name, at + 8);
    put(at + 32, 8192, 0, offset, 0, size);
  }
  put(SIGNATURE, 0x1d, 16, CODE_BYTES, 3000);
  return file;
}

test("a signed program has the right hash for each page, and ends where its load commands say", () => {
  const signed = signedAdHoc(staleProgram());
  expect(CODE_BYTES + signed.readUInt32LE(SIGNATURE + 12), "the signature's end").toBe(signed.length);
  expect(8192 + signed.readUInt32LE(LINK_EDIT + 48), "the last segment's end").toBe(signed.length);

  const directory = signed.subarray(CODE_BYTES + signed.readUInt32BE(CODE_BYTES + 16));
  const hashes = [0, 4096, 8192].map((start) =>
    createHash("sha256")
      .update(signed.subarray(start, Math.min(start + 4096, CODE_BYTES)))
      .digest("hex"),
  );
  expect(directory.toString("hex", directory.readUInt32BE(16))).toBe(hashes.join(""));
  expect(directory.readUInt32BE(12) & 2, "the ad hoc flag").toBe(2);
});
