import { BOM, type Bytes, lineEnding, plain } from "../system/bytes.ts";
import { BLOCK_NAMES, type BlockName } from "./entry.ts";

export interface Markers {
  begin: string;
  end: string;
  /** In Markdown, a code fence can quote a marker, and formatters want blank lines around the body. */
  markdown: boolean;
}

/** For files whose comments start with `#`. */
export const HASH_MARKERS: Markers = {
  begin: "# BEGIN domestique (managed)",
  end: "# END domestique",
  markdown: false,
};

export function markersOf(name: BlockName): Markers {
  const label = name === "policy" ? "domestique" : `domestique ${name}`;
  return { begin: `<!-- BEGIN ${label} (managed) -->`, end: `<!-- END ${label} -->`, markdown: true };
}

interface Span {
  start: number;
  end: number;
}

/** A block with its marker lines. `body` is plain, and has no blank lines around it. */
export interface Block extends Span {
  inner: Span;
  body: Bytes;
}

export interface Scan {
  block?: Block;
  /** What is wrong with the markers. */
  problem?: string;
  /** Code fences, an unclosed one running to the end of the file. */
  fences: Span[];
  endsInFence: boolean;
}

const FENCE_OR_COMMENT = /^(\xef\xbb\xbf)?([ \t]*)(`{3,}|~{3,}|<!--|# (?=begin|end))(.*)(?:\r\n?|\n|$)/gim;

export function scan(host: Bytes, markers: Markers): Scan {
  const wanted = [markers.begin.toLowerCase(), markers.end.toLowerCase()];
  const found: (Span & { isBegin: boolean })[] = [];
  const fences: Span[] = [];
  let open: { fence: string; start: number; foundBefore: number } | undefined;
  for (const { 0: line, 1: bom = "", 2: indent = "", 3: opener = "", 4: rest = "", index } of host.matchAll(
    FENCE_OR_COMMENT,
  )) {
    if (bom && index > 0) continue;
    const span = { start: index + bom.length, end: index + line.length };
    if (opener[0] !== "`" && opener[0] !== "~") {
      const which = indent.length < 4 ? wanted.indexOf((opener + rest).trimEnd().toLowerCase()) : -1;
      if (which >= 0) found.push({ ...span, isBegin: which === 0 });
    } else if (!open) {
      const isInlineCode = opener[0] === "`" && rest.includes("`");
      if (markers.markdown && !isInlineCode) open = { fence: opener, start: span.start, foundBefore: found.length };
    } else if (opener.startsWith(open.fence) && rest.trim() === "") {
      // Only a fence that closes quotes anything, so a stray one cannot hide our block.
      found.length = open.foundBefore;
      fences.push({ start: open.start, end: span.end });
      open = undefined;
    }
  }
  if (open) fences.push({ start: open.start, end: host.length });
  const result = { fences, endsInFence: open !== undefined };
  const [begin, secondBegin] = found.filter((marker) => marker.isBegin);
  const [end, secondEnd] = found.filter((marker) => !marker.isBegin);
  if (secondBegin) return { ...result, problem: "duplicate BEGIN marker" };
  if (secondEnd) return { ...result, problem: "duplicate END marker" };
  if (!begin) return end ? { ...result, problem: "END marker without its BEGIN" } : result;
  if (!end) return { ...result, problem: "BEGIN marker without its END" };
  if (end.start < begin.start) return { ...result, problem: "markers in wrong order (END before BEGIN)" };
  const inner = { start: begin.end, end: end.start };
  const body = plain(host.slice(inner.start, inner.end)).replace(/^\n+/, "");
  return { ...result, block: { start: begin.start, end: end.end, inner, body } };
}

function padded(body: Bytes, markers: Markers): Bytes {
  return markers.markdown ? `\n${body}\n` : body;
}

export function renderBlock(body: Bytes, markers: Markers, eol: string): Bytes {
  return `${markers.begin}\n${padded(body, markers)}${markers.end}\n`.replaceAll("\n", eol);
}

export function withBody(host: Bytes, block: Block, body: Bytes, markers: Markers): Bytes {
  const inner = padded(body, markers).replaceAll("\n", lineEnding(host.slice(block.start, block.inner.start)));
  return host.slice(0, block.inner.start) + inner + host.slice(block.inner.end);
}

export function isEmpty(host: Bytes): boolean {
  return host === "" || host === BOM;
}

export function lacksFinalNewline(host: Bytes): boolean {
  return !isEmpty(host) && !host.endsWith("\n") && !host.endsWith("\r");
}

/** An instruction file's own text: all of it but the named blocks of ours. */
export function withoutBlocks(host: Bytes, names: readonly BlockName[] = BLOCK_NAMES): Bytes {
  const begins =
    host
      .match(/<!-- BEGIN domestique[a-z ]*\(managed\) -->/gi)
      ?.join()
      .toLowerCase() ?? "";
  const present = names.filter((name) => begins.includes(markersOf(name).begin.toLowerCase()));
  return present.reduce((text, name) => {
    const { block } = scan(text, markersOf(name));
    return block ? text.slice(0, block.start) + text.slice(block.end) : text;
  }, host);
}

export function hasOwnText(host: Bytes | undefined): boolean {
  return /[^ \t\r\n]/.test(withoutBlocks(host ?? "").replace(BOM, ""));
}
