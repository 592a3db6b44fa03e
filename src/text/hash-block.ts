// A block in a file under `.git`. No state describes such a file, so the block itself notes the file's traits.

import type { Bytes } from "./bytes.ts";
import type { HostTrait } from "./host-file.ts";
import { appendBlock, removeBlock } from "./host-file.ts";
import { type Block, HASH_MARKERS, lacksFinalNewline, withBody } from "./markers.ts";

export const CREATED = "# domestique created this file.\n";
const NOTES: [HostTrait, string][] = [
  ["created", CREATED],
  ["unterminated", "# domestique ended the line above this block.\n"],
];

export function bodyWithoutNotes(block: Block | undefined): Bytes {
  return NOTES.reduce((body, [, note]) => body.replace(note, ""), block?.body ?? "");
}

/** The file with this body in our block. An empty body takes the block out, and the file too if it was ours. */
export function withHashBlock(host: Bytes | undefined, block: Block | undefined, body: Bytes): Bytes | undefined {
  if (host === undefined || !block) {
    if (body === "") return host;
    const trait = host === undefined ? "created" : lacksFinalNewline(host) && "unterminated";
    return appendBlock(host ?? "", (NOTES.find(([noted]) => noted === trait)?.[1] ?? "") + body, HASH_MARKERS);
  }
  if (body === bodyWithoutNotes(block)) return host;
  const notes = NOTES.filter(([, note]) => block.body.includes(note));
  if (body !== "") return withBody(host, block, notes.map(([, note]) => note).join("") + body, HASH_MARKERS);
  const traits = new Set<HostTrait>(["tight", ...notes.map(([trait]) => trait)]);
  const rest = removeBlock(host, block, traits);
  return rest === "" && traits.has("created") ? undefined : rest;
}
