// Reads Markdown as GitHub does, and says what each character of the source is part of.
import MarkdownIt, { type StateInline, type Token } from "markdown-it";

/** `markup` is raw HTML, and any line that the parser passed over. `hidden` is other syntax that a page never shows. */
export type MarkdownPart = "text" | "code" | "markup" | "hidden";
type Span = [part: MarkdownPart, start: number, end: number];

/** A link shows its text and leads to its address, so the rest is hidden. An image's alt text is hidden too. */
function hiddenInLink(state: StateInline, start: number, end: number): Span[] {
  const isImage = state.src[start] === "!";
  const opening = isImage ? start + 1 : start;
  const closing = state.md.helpers.parseLinkLabel(state, opening);
  if (!isImage && !state.src.slice(opening + 1, closing).trim()) return [["hidden", start, end]];
  const address = /^\]\(\s*(?:<[^>]*>|\S*)/.exec(state.src.slice(closing, end - 1))?.[0];
  const rest: Span = address ? ["hidden", closing + address.length, end - 1] : ["hidden", closing + 1, end];
  return isImage ? [["hidden", opening + 1, closing], rest] : [rest];
}

/** Inline tokens have no offsets. So this rule runs before all others, notes what starts here, and takes nothing. */
function noteSpans(state: StateInline, isLookingAhead: boolean): boolean {
  const spans = state.env.spans as Span[];
  const { src, pos: start } = state;
  if (isLookingAhead || !"`<![".includes(src[start] ?? "")) return false;
  state.md.inline.skipToken(state);
  const end = state.pos;
  state.pos = start;
  const found = src.slice(start, end);
  if (/^`+[^`]/.test(found)) spans.push(["code", start, end]);
  else if (/^!?\[./s.test(found)) spans.push(...hiddenInLink(state, start, end));
  else if (/^<(?:[!?]|\/?[a-z][a-z\d-]*[\s/>])/i.test(found)) spans.push(["markup", start, end]);
  return false;
}

function parserOf(html: boolean): InstanceType<typeof MarkdownIt> {
  const parser = new MarkdownIt({ html });
  parser.core.ruler.enableOnly(["block"]);
  parser.inline.ruler.before("text", "spans", noteSpans);
  // GitHub too reads a `javascript:` link as a link, and only drops its address later.
  parser.validateLink = () => true;
  return parser;
}

const PARSERS = { read: parserOf(true), escaped: parserOf(false) };
/** Whether HTML counts as HTML, or is about to be escaped. */
type Html = keyof typeof PARSERS;

/** `text` has LF line ends, here and below. */
export function blocksOf(text: string, html: Html): Token[] {
  return PARSERS[html].parse(text, {});
}

/**
 * The offset in `text` of each character of a block's content, which lacks only indents, quote marks and the like.
 * White space may have changed, so it gets the offset of the character before it.
 */
function offsetsOf(content: string, text: string, from: number): number[] {
  let last = from - 1;
  return content.split("").map((character) => {
    if (character.trim()) last = text.indexOf(character, last + 1);
    return last;
  });
}

export function partsOf(text: string, html: Html): MarkdownPart[] {
  const parts = new Array<MarkdownPart>(text.length).fill("markup");
  const lineStarts = [0, ...[...text.matchAll(/\n/g)].map(({ index }) => index + 1)];
  const startOf = (line: number): number => lineStarts[line] ?? text.length;
  const lineEnd = (from: number): number => (text.includes("\n", from) ? text.indexOf("\n", from) : text.length);
  const parser = PARSERS[html];
  const definitions = {};
  let read = 0;
  for (const { type, map, content, info } of parser.parse(text, definitions)) {
    // A table's cells have no lines of their own, and follow each other in their row's.
    const [start, end] = map ? [startOf(map[0]), startOf(map[1])] : [read, read];
    read = start;
    if (type === "fence" || type === "code_block") {
      parts.fill("code", start, end);
      // Only the language is used, of what follows an opening fence.
      parts.fill("hidden", lineEnd(start) - info.replace(/^\s*\S*/, "").length, lineEnd(start));
    } else if (type === "reference_definition") {
      parts.fill("hidden", start, end);
    } else if (type === "tr_open") {
      parts.fill("text", start, end);
    } else if (type === "tr_close") {
      // A row loses the cells for which the table has no heading.
      const surplus = text.slice(read, lineEnd(read)).replace(/^[\s|]*/, "");
      parts.fill("hidden", lineEnd(read) - surplus.length, lineEnd(read));
    } else if (type === "inline" || type === "html_block") {
      const spans: Span[] = [];
      if (type === "html_block") spans.push(["markup", 0, content.length]);
      else parser.inline.parse(content, parser, { ...definitions, spans }, []);
      const offsets = offsetsOf(content, text, start);
      parts.fill("text", start, end);
      // A span comes before those inside it, and wins: code in an image's alt text is hidden.
      for (const [part, from, to] of spans.filter(([, from, to]) => from < to).reverse()) {
        if (part === "markup") for (const at of offsets.slice(from, to)) parts[at] = part;
        else parts.fill(part, (offsets[from] ?? 0) + (content[from]?.trim() ? 0 : 1), (offsets[to - 1] ?? 0) + 1);
      }
      read = (offsets.at(-1) ?? start - 1) + 1;
    }
  }
  return parts;
}

/** `text` with a filler for each character of the given parts. A pattern then finds the others at their true offsets. */
export function masked(text: string, parts: MarkdownPart[], unwanted: MarkdownPart[]): string {
  return text.replace(/\S/g, (character, at) => (unwanted.includes(parts[at] as MarkdownPart) ? "\0" : character));
}
