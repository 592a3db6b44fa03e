// The snapshots: the texts that a manifest names by their digests. Each line of the file stands alone, so git can
// merge two branches' files as the union of their lines.
//
//   texts:DIGEST,DIGEST,…:CHECKSUM:BASE64   a bundle of related texts, compressed together
//   lines:DIGEST:CHECKSUM:BASE64            a copy of the manifest, which mends a line that a replace has changed
//   DIGEST BASE64 PATH                      a text that the user wrote, which the secret scanner decodes
//
// Format 3 had only lines of the last kind, with no path for a text of ours. Being encoded, the texts stay out of
// search results, and out of the reach of formatters and of most replacements.
import { deflate, inflate } from "../platform/compression.ts";
import type { Bytes } from "../text/bytes.ts";
import { digest } from "../text/digest.ts";
import { SNAPSHOTS_FILE } from "./folders.ts";
import { StoredText } from "./state.ts";

/** Reads a file in a state folder. */
export type ReadStateFile = (name: string) => Bytes | undefined;

/** A forge warns at 50 MB, and refuses 100. */
const MAX_FILE_BYTES = 32 * 2 ** 20;
/** A text of ours is stored only up to 1 MiB, so a bundle fits in a file. */
const MAX_BUNDLE_TEXTS = 32;
const MAX_INFLATED_BYTES = 256 * 2 ** 20;

/** `snapshots`, then `snapshots-2` and so on. */
export function snapshotsFile(index: number): string {
  return index === 0 ? SNAPSHOTS_FILE : `${SNAPSHOTS_FILE}-${index + 1}`;
}

export function isSnapshotsFile(name: string): boolean {
  return name.replace(/-\d+$/, "") === SNAPSHOTS_FILE;
}

/** The texts in a line. Compressed, they follow a line that gives their lengths. */
function textsIn(line: string): Bytes[] {
  if (!/^\w+:/.test(line)) return [Buffer.from(line.split(" ")[1] ?? "", "base64").toString("latin1")];
  const joined = inflate(Buffer.from(line.slice(line.lastIndexOf(":") + 1), "base64"), MAX_INFLATED_BYTES) ?? "\n";
  let end = joined.indexOf("\n") + 1;
  return joined
    .slice(0, end)
    .split(",")
    .map((length) => {
      end += Number(length);
      return joined.slice(end - Number(length), end);
    });
}

/** One folder's snapshots. The files are read on the first lookup, and a line is decoded when it is first needed. */
export class Snapshots {
  private lines?: string[];
  private linesByDigest?: Map<string, string[]>;
  private readonly decoded = new Map<string, Bytes>();

  constructor(private readonly read: ReadStateFile) {}

  private allLines(): string[] {
    if (this.lines) return this.lines;
    const files: Bytes[] = [];
    for (let file = this.read(SNAPSHOTS_FILE); file !== undefined; file = this.read(snapshotsFile(files.length)))
      files.push(file);
    this.lines = files.flatMap((file) => file.split("\n").map((line) => line.trim()));
    return this.lines;
  }

  private linesWith(name: string): string[] {
    if (!this.linesByDigest) {
      this.linesByDigest = new Map();
      for (const line of this.allLines())
        for (const held of /^(?:texts:)?([\da-f,]+)[: ]?/.exec(line)?.[1]?.split(",") ?? [])
          this.linesByDigest.set(held, [...(this.linesByDigest.get(held) ?? []), line]);
    }
    return this.linesByDigest.get(name) ?? [];
  }

  /** A text that fails its digest counts as missing. */
  text(name: string): Bytes | undefined {
    for (const line of this.decoded.has(name) ? [] : this.linesWith(name))
      for (const text of textsIn(line)) this.decoded.set(digest(text), text);
    return this.decoded.get(name);
  }

  /** The copies of the manifest's lines, without their checksums. Format 3 kept each as a text with no newline. */
  manifestLines(): Bytes[] {
    const texts = this.allLines().flatMap((line) =>
      (line.startsWith("texts:") ? [] : textsIn(line)).map((text) => ({ line, text })),
    );
    return texts.flatMap(({ line, text }) => {
      if (line.startsWith(`lines:${digest(text)}:`)) return text.split("\n");
      return line.startsWith(digest(text)) && /^\w+ ["{][^\n]*$/.test(text) ? text : [];
    });
  }

  /** The line that starts with `label`, if it is intact. */
  intactLine(label: string, first: string): string | undefined {
    const candidates = label.startsWith("texts:") ? this.linesWith(first) : this.allLines();
    return candidates.find((line) => line.startsWith(label) && line === sealed(label, line.slice(label.length + 17)));
  }
}

function sealed(label: string, encoded: string): string {
  return `${label}${digest(encoded)}:${encoded}`;
}

/** A text to store. `topic` is the same for texts that are alike, such as one role's for each client. */
export interface TopicText {
  topic: string;
  text: StoredText;
}

/** Each text once, beside those like it. A bundle ends where a topic's digest says, so a change alters only its own. */
function bundlesOf(texts: TopicText[]): StoredText[][] {
  const order = ({ topic, text }: TopicText): string => `${topic}\0${text.digest}`;
  const bundles: StoredText[][] = [];
  const seen = new Set<string>();
  let lastTopic: string | undefined;
  for (const { topic, text } of texts.toSorted((a, b) => (order(a) < order(b) ? -1 : 1))) {
    if (seen.has(text.digest)) continue;
    const bundle = bundles.at(-1);
    const startsBundle = topic !== lastTopic && digest(topic).endsWith("0");
    if (!bundle || startsBundle || bundle.length === MAX_BUNDLE_TEXTS) bundles.push([text]);
    else bundle.push(text);
    seen.add(text.digest);
    lastTopic = topic;
  }
  return bundles;
}

/** A line that is there already stays, since compressing is slow and its output differs between runtimes. */
function compressedLine(kind: "texts" | "lines", texts: StoredText[], old: Snapshots): string[] {
  const [first] = texts;
  if (!first) return [];
  const label = `${kind}:${texts.map((text) => text.digest).join()}:`;
  const intact = old.intactLine(label, first.digest);
  if (intact) return [intact];
  const contents = texts.flatMap((text) => text.read() ?? []);
  if (contents.length < texts.length) {
    const found = texts.filter(({ isLost }) => !isLost);
    return compressedLine(kind, found, old);
  }
  const joined = `${contents.map(({ length }) => length).join()}\n${contents.join("")}`;
  return [sealed(label, deflate(joined).toString("base64"))];
}

export interface SnapshotsContent {
  texts: TopicText[];
  /** By path, the user's side of each open conflict. */
  usersTexts: [path: string, text: Bytes][];
  manifestLines: Bytes[];
}

/** The files that take the place of `old`. */
export function formatSnapshots(content: SnapshotsContent, old: Snapshots): [name: string, content: Bytes][] {
  const lines = [
    ...compressedLine("lines", [StoredText.of(content.manifestLines.join("\n"))], old),
    ...content.usersTexts.map(([path, text]) => `${digest(text)} ${btoa(text)} ${encodeURI(path)}`).sort(),
    ...bundlesOf(content.texts).flatMap((bundle) => compressedLine("texts", bundle, old)),
  ];
  const files = [""];
  for (const line of lines) {
    const last = files.pop() ?? "";
    files.push(
      ...(last !== "" && last.length + line.length > MAX_FILE_BYTES ? [last, `${line}\n`] : [`${last}${line}\n`]),
    );
  }
  return files.map((file, index) => [snapshotsFile(index), file]);
}
