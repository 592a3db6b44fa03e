import { BOM, type Bytes, lineEnding, plain } from "./bytes.ts";

export const BLOCK_NAMES = ["import", "contract", "facts", "workspace", "conduct", "pointer", "policy"] as const;
export type BlockName = (typeof BLOCK_NAMES)[number];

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
}

const FENCE_OR_MARKER =
  /^(\xef\xbb\xbf)?([ \t]*)(`{3,}|~{3,}|(?:<!--|#) (?:begin|end) domestique)(.*)(?:\r\n?|\n|$)/gim;

/** The lines that look like markers, in lower case, leaving out those in code if the file is Markdown. */
function markerLines(host: Bytes, markdown: boolean): { lines: (Span & { text: string })[]; endsInFence: boolean } {
  const lines: (Span & { text: string })[] = [];
  let open: { fence: string; linesBefore: number } | undefined;
  for (const { 0: line, 1: bom = "", 2: indent = "", 3: opener = "", 4: rest = "", index } of host.matchAll(
    FENCE_OR_MARKER,
  )) {
    if (bom && index > 0) continue;
    if (opener[0] !== "`" && opener[0] !== "~") {
      const text = (opener + rest).trimEnd().toLowerCase();
      if (indent.length < 4) lines.push({ start: index + bom.length, end: index + line.length, text });
    } else if (!open) {
      const isInlineCode = opener[0] === "`" && rest.includes("`");
      if (markdown && !isInlineCode) open = { fence: opener, linesBefore: lines.length };
    } else if (opener.startsWith(open.fence) && rest.trim() === "") {
      // Only a fence that closes quotes anything, so a stray one cannot hide our block.
      lines.length = open.linesBefore;
      open = undefined;
    }
  }
  return { lines, endsInFence: open !== undefined };
}

export function mentionsMarker(line: Bytes): boolean {
  return /^<!-- (?:begin|end) domestique/i.test(line);
}

export function endsInFence(host: Bytes): boolean {
  return markerLines(host, true).endsInFence;
}

export function scan(host: Bytes, markers: Markers): Scan {
  const wanted = [markers.begin.toLowerCase(), markers.end.toLowerCase()];
  const mentions = host.match(/(?:<!--|#) (?:begin|end) domestique.{0,40}/gi) ?? [];
  if (!mentions.some((mention) => wanted.some((marker) => mention.toLowerCase().startsWith(marker)))) return {};
  const { lines } = markerLines(host, markers.markdown);
  const [begin, secondBegin] = lines.filter(({ text }) => text === wanted[0]);
  const [end, secondEnd] = lines.filter(({ text }) => text === wanted[1]);
  if (secondBegin) return { problem: "duplicate BEGIN marker" };
  if (secondEnd) return { problem: "duplicate END marker" };
  if (!begin) return end ? { problem: "END marker without its BEGIN" } : {};
  if (!end) return { problem: "BEGIN marker without its END" };
  if (end.start < begin.start) return { problem: "markers in wrong order (END before BEGIN)" };
  const inner = { start: begin.end, end: end.start };
  const body = plain(host.slice(inner.start, inner.end)).replace(/^\n+/, "");
  return { block: { start: begin.start, end: end.end, inner, body } };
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
  if (!/domestique/i.test(host)) return host;
  return names.reduce((text, name) => {
    const { block } = scan(text, markersOf(name));
    return block ? text.slice(0, block.start) + text.slice(block.end) : text;
  }, host);
}

export function hasOwnText(host: Bytes | undefined): boolean {
  return /[^ \t\r\n]/.test(withoutBlocks(host ?? "").replace(BOM, ""));
}
