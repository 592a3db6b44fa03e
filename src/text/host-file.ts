// Adding a block to someone else's text, in such a way that taking it out gives every byte back.
import { BOM, type Bytes, lineEnding } from "./bytes.ts";
import { splitFrontMatter } from "./front-matter.ts";
import {
  type Block,
  hasOwnText,
  isEmpty,
  lacksFinalNewline,
  type Markers,
  markersOf,
  renderBlock,
  scan,
} from "./markers.ts";

/**
 * What a file cannot tell about itself once our block is in it: that we created it, that we made it as a copy of its
 * twin, that we ended its last line, or that we put no blank line next to the block.
 */
export const HOST_TRAITS = ["created", "copied", "unterminated", "tight"] as const;
export type HostTrait = (typeof HOST_TRAITS)[number];

export function appendBlock(host: Bytes, body: Bytes, markers: Markers): Bytes {
  const eol = lineEnding(host);
  // After a lone CR, an LF would read as the rest of that line ending.
  const gap = markers.markdown && !isEmpty(host) ? (host.endsWith("\r") ? "\r" : eol) : "";
  return host + (lacksFinalNewline(host) ? eol : "") + gap + renderBlock(body, markers, eol);
}

/** Puts the block first, after only what has to open the file. */
export function prependBlock(host: Bytes, body: Bytes, markers: Markers): Bytes {
  const eol = lineEnding(host);
  const block = renderBlock(body, markers, eol);
  const bom = host.startsWith(BOM) ? BOM : "";
  const frontMatter = splitFrontMatter(host.slice(bom.length).replaceAll("\r\n", "\n"));
  if (frontMatter?.closing.endsWith("\n")) {
    const lines = host.split(/(?<=\n)/, frontMatter.keys.split("\n").length + 1).join("");
    return lines + eol + block + host.slice(lines.length);
  }
  return bom + block + (isEmpty(host) ? "" : eol) + host.slice(bom.length);
}

export function removeBlock(host: Bytes, block: Block, traits: ReadonlySet<HostTrait>): Bytes {
  let before = host.slice(0, block.start);
  let after = host.slice(block.end);
  const finalEol = (): string => /(?:\r\n?|\n)$/.exec(before.slice(-2))?.[0] ?? "";
  if (!traits.has("tight")) {
    const withoutEol = before.slice(0, before.length - finalEol().length);
    if (isEmpty(before))
      after = after.replace(traits.has("created") ? /^\r?\n(?=<!-- BEGIN dom)/ : /^(?:\r\n?|\n)/, "");
    else if (!lacksFinalNewline(withoutEol) && !isEmpty(withoutEol)) before = withoutEol;
  }
  const endsWithOurs = /[\r\n]<!-- END domestique[a-z ]* -->[\r\n]+$/.test(before.slice(-64));
  if (traits.has("unterminated") && after === "" && !endsWithOurs)
    before = before.slice(0, before.length - finalEol().length);
  return before + after;
}

/** Reads a file's traits off its content, where no state records them. */
export function guessTraits(host: Bytes | undefined, hasNoBlankLines = false): Set<HostTrait> {
  const traits = new Set<HostTrait>();
  if (!host || !/BEGIN domestique/i.test(host)) return traits;
  if (!hasOwnText(host)) traits.add("created");
  // A block with no blank line inside it has none around it either.
  const { block } = scan(host, markersOf("policy"));
  if (block && (hasNoBlankLines || !/[\r\n]/.test(host.charAt(block.inner.start)))) traits.add("tight");
  return traits;
}
