// The snapshots file: the texts that a manifest names, one on each line, as `DIGEST BASE64`.
// Being encoded, they stay out of search results, and out of the reach of formatters and of most replacements.
import type { Bytes } from "../text/bytes.ts";
import { digest } from "../text/digest.ts";

/** The texts by digest. One that fails its digest is left out. */
export function readSnapshots(bytes: Bytes = ""): Map<string, Bytes> {
  const texts = new Map<string, Bytes>();
  for (const line of bytes.split("\n")) {
    const [name = "", encoded = ""] = line.trim().split(" ");
    const text = Buffer.from(encoded, "base64").toString("latin1");
    if (digest(text) === name) texts.set(name, text);
  }
  return texts;
}

export function formatSnapshots(texts: Map<string, Bytes>): Bytes {
  const line = ([name, text]: [string, Bytes]): string => `${name} ${Buffer.from(text, "latin1").toString("base64")}`;
  return [...texts]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map((pair) => `${line(pair).trimEnd()}\n`)
    .join("");
}
