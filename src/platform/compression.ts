// Raw deflate, of text that has one character for each byte.

export function deflate(bytes: string): Buffer {
  const input = Buffer.from(bytes, "latin1");
  // Loading node:zlib would add a fifth to a first install.
  return typeof Bun === "undefined"
    ? zlib().deflateRawSync(input)
    : Buffer.from(Bun.deflateSync(input, { library: "libdeflate" }));
}

/** Undefined if the input is damaged, or would give more than `limit` bytes. */
export function inflate(input: Buffer, limit: number): string | undefined {
  try {
    return zlib().inflateRawSync(input, { maxOutputLength: limit }).toString("latin1");
  } catch {
    return undefined;
  }
}

function zlib(): typeof import("node:zlib") {
  return require("node:zlib");
}
