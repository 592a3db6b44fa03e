// The snapshots file: the texts that a manifest names, one on each line, as `DIGEST BASE64`.
// Being encoded, they stay out of search results, and out of the reach of formatters and of most replacements.
// A text that the user wrote has the path of its file as a third field, which tells the secret scanner to decode it.
import type { Bytes } from "../text/bytes.ts";
import { digest } from "../text/digest.ts";

/** Looks up a text by its digest. One that fails its digest counts as missing. */
export type SnapshotLookup = (name: string) => Bytes | undefined;

function encodedTexts(bytes: Bytes): Map<string, string[]> {
  const lines = new Map<string, string[]>();
  for (const line of bytes.split(/[\r\n]+/)) {
    const [name = "", encoded = ""] = line.trim().split(" ");
    lines.set(name, [...(lines.get(name) ?? []), encoded]);
  }
  return lines;
}

function verified(name: string, candidates: string[] = []): Bytes | undefined {
  return candidates
    .map((encoded) => Buffer.from(encoded, "base64").toString("latin1"))
    .find((text) => digest(text) === name);
}

/** The file is read on the first lookup, and only the texts that are asked for are decoded. */
export function snapshotLookup(read: () => Bytes | undefined): SnapshotLookup {
  let lines: Map<string, string[]> | undefined;
  return (name) => {
    lines ??= encodedTexts(read() ?? "");
    return verified(name, lines.get(name));
  };
}

export function allSnapshots(bytes: Bytes = ""): Bytes[] {
  return [...encodedTexts(bytes)].flatMap(([name, candidates]) => verified(name, candidates) ?? []);
}

/** `usersPaths` has the path for the digest of each text that the user wrote. */
export function formatSnapshots(texts: Map<string, Bytes>, usersPaths: Map<string, string>): Bytes {
  const line = ([name, text]: [string, Bytes]): string =>
    `${name} ${Buffer.from(text, "latin1").toString("base64")} ${encodeURI(usersPaths.get(name) ?? "")}`;
  return [...texts]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map((pair) => `${line(pair).trimEnd()}\n`)
    .join("");
}

/** The length of the snapshots file for texts that are all ours, worked out without encoding them. */
export function snapshotsLength(texts: Map<string, Bytes>): number {
  const lineLength = ([name, text]: [string, Bytes]): number =>
    name.length + (text === "" ? 1 : 2 + 4 * Math.ceil(text.length / 3));
  return [...texts].reduce((sum, pair) => sum + lineLength(pair), 0);
}
