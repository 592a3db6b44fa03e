// Text on its way from the forge to an agent, and from us to the forge.
import { blocksOf, type MarkdownPart, masked, partsOf } from "./markdown.ts";

/** A joiner or variation selector shapes the emoji or letter before it. Others of these only hide things. */
const INVISIBLE = /(?<shaping>(?<=[^\p{ASCII}\p{DI}])(?:\ufe0f\u200d?|\u200c|\u200d))|\p{DI}|(?![\n\t])\p{Cc}/gu;

/** Drops characters that take no room, such as Unicode tags, which a model reads and a person cannot see. */
export function visibleCharacters(text: string): string {
  return text.replace(INVISIBLE, (_, shaping = "") => shaping);
}

/** The parser needs this, and GitHub's own editor saves CRLF. */
function withPlainLines(text: string): string {
  return text
    .replace(/^\uFEFF/, "")
    .replace(/\r\n?/g, "\n")
    .replaceAll("\0", "\uFFFD");
}

/** Comments and tags as a browser reads them: one that is left open takes the rest of the page. */
const HTML =
  /<!--(?:-?>|.*?(?:--!?>|$))|<\/?(?<tag>[a-z][^\s/>]*)(?:[^>=]+|=\s*"[^"]*"?|=\s*'[^']*'?|=)*>?|<[!?/][^>]*>?/gis;
/** GitHub shows these tags as they were typed. */
const SHOWN_TAG = /^(?:title|textarea|style|xmp|iframe|noembed|noframes|script|plaintext)$/i;
const TAG_BETWEEN_WORDS = /^(?:br|hr|p|div|li|td|th|summary|h\d)$/i;
const FOOTNOTE = /^ {0,3}\[\^([^\]\s]+)\]:.*(?:\n(?!\[\^).+|\n+(?: {4}|\t).+)*/gm;
const ENTITY = /&#(?:x([\da-f]{1,6})|(\d{1,7}));/gi;

/** What a person sees of Markdown on GitHub, still as Markdown. So an agent gets no instruction that nobody has read. */
export function untrustedText(markdown: string): string {
  const text = withPlainLines(markdown);
  const parts = partsOf(text, "read");
  const shown = text.split("").map((character, at) => (parts[at] === "hidden" ? "" : character));
  const drop = ({ index, 0: found }: RegExpExecArray): unknown => shown.fill("", index, index + found.length);

  for (const html of masked(text, parts, ["text", "code", "hidden"]).matchAll(HTML)) {
    const tag = html.groups?.tag ?? "";
    if (!SHOWN_TAG.test(tag)) drop(html);
    if (TAG_BETWEEN_WORDS.test(tag)) shown[html.index] = " ";
  }
  const prose = masked(text, parts, ["code"]);
  // A footnote is shown only if the text refers to it.
  const cited = new Set(
    masked(text, parts, ["code", "markup", "hidden"])
      .replace(FOOTNOTE, "")
      .match(/(?<=\[\^)[^[\]\s]+(?=\])/g),
  );
  for (const footnote of prose.matchAll(FOOTNOTE)) if (!cited.has(footnote[1] as string)) drop(footnote);
  for (const entity of prose.matchAll(ENTITY)) {
    const code = entity[1] ? Number.parseInt(entity[1], 16) : Number(entity[2]);
    if (code <= 0x10ffff && !visibleCharacters(String.fromCodePoint(code))) drop(entity);
  }
  return visibleCharacters(shown.join(""))
    .replace(/^\s*\n/, "")
    .trimEnd();
}

export interface TaskListItem {
  /** Its first paragraph, without the box. */
  text: string;
  /** What is indented under that, other boxes included. */
  details: string;
  isTicked: boolean;
  /** The issue that the text starts with, as in `#12`. `repository` is set for `o/r#12` and for an address. */
  issue?: { number: number; repository?: string };
}

const BOX = /^\[([ xX])\]\s+/;
const LEADING_ISSUE = /^(?:#|GH-|([\w.-]+\/[\w.-]+)#|https?:\/\/[^/\s]+\/([\w.-]+\/[\w.-]+)\/issues\/)(\d+)\b/i;

function dedented(lines: string[]): string {
  const indent = /^[ \t]*/.exec(lines.find((line) => line.trim()) ?? "")?.[0] ?? "";
  return lines
    .map((line) => (line.startsWith(indent) ? line.slice(indent.length) : line))
    .join("\n")
    .trim();
}

/** The boxes of an issue's task list, in order. One in a quote is someone else's list, and does not count. */
export function taskListOf(body: string): TaskListItem[] {
  const visible = untrustedText(body);
  const lines = visible.split("\n");
  const tokens = blocksOf(visible, "escaped");
  const items: TaskListItem[] = [];
  let skipTo = 0;
  for (const [at, { type, map }] of tokens.entries()) {
    if (!map || map[0] < skipTo) continue;
    if (type === "blockquote_open") skipTo = map[1];
    const paragraph = type === "list_item_open" && tokens[at + 1]?.type === "paragraph_open" && tokens[at + 2];
    if (!paragraph || !BOX.test(paragraph.content)) continue;
    skipTo = map[1];
    const text = paragraph.content.replace(BOX, "");
    const [, named, linked, number] = LEADING_ISSUE.exec(text) ?? [];
    items.push({
      text,
      details: dedented(lines.slice(paragraph.map?.[1], map[1])),
      isTicked: paragraph.content[1] !== " ",
      issue: number ? { number: Number(number), repository: named ?? linked } : undefined,
    });
  }
  return items;
}

/** GitHub finds mentions and references after it has read escapes and entities, but not across a comment. */
const BREAK = "<!-- -->";
const CLOSING_KEYWORD = String.raw`\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?)\b:?\s{1,9}`;
const ADDRESS = String.raw`https?://[a-z\d-]+(?:\.[a-z\d-]+)+/[\w./?=&%#@:+~-]*`;

/** What GitHub would act on, and the text that looks the same and does nothing. At one place, the first rule wins. */
const ESCAPES: [pattern: string, escaped: (found: string) => string][] = [
  // These are escaped already.
  [String.raw`\\[\\<&]|&(?:lt|amp);|(?<=[@#\w-])${BREAK}`, (found) => found],
  // An issue's address adds a note to that issue, unless it goes through this host.
  [
    String.raw`https?://(?:www\.)?github\.com(?=/[\w.-]+/[\w.-]+/(?:issues|pull|discussions)/\d)`,
    () => "https://redirect.github.com",
  ],
  [String.raw`(?=${CLOSING_KEYWORD}<?https?://\S{1,300}/issues/\d).`, (found) => found + BREAK],
  // An address stays whole: `@scope` or `#1` in it is no mention.
  [String.raw`<(?=${ADDRESS}>)|(?<=^|[\s(<])${ADDRESS}`, (found) => found],
  ["<", () => "&lt;"],
  [String.raw`&(?=#?\w+;)`, () => "&amp;"],
  [String.raw`(?<![a-z\d])@(?=[a-z\d])|(?:#|(?<![a-z\d])GH\\?-)(?=\d)`, (found) => found + BREAK],
  // An image is fetched by whoever looks, and a link's definition would vanish.
  [String.raw`(?<=!)\[|(?<=^[ \t>*+\d.)-]{0,40}\[[^\]]{1,999}\]):`, (found) => `\\${found}`],
];
const ACTIVE = new RegExp(ESCAPES.map(([pattern]) => `(${pattern})`).join("|"), "gim");

function escapedOutsideCode(text: string, parts: MarkdownPart[]): string {
  return text.replace(ACTIVE, (found, ...groups) => {
    const at: number = groups[ESCAPES.length];
    return parts[at] === "code" ? found : (ESCAPES[groups.indexOf(found)]?.[1](found) ?? found);
  });
}

/**
 * A Markdown document that keeps its formatting and code, but has no HTML or image, mentions nobody, and neither
 * refers to an issue nor closes one. A code block that it leaves open is closed. Doing this twice changes nothing.
 */
export function postable(markdown: string): string {
  const text = withPlainLines(markdown);
  // An escape can change what is code, so the result is read again. The last reading is GitHub's, with HTML: a line
  // that starts with `<div>` ends a paragraph, even in the middle of a code span.
  for (const html of ["escaped", "read"] as const) {
    const escaped = escapedOutsideCode(text, partsOf(text, html));
    if (escaped !== text) return postable(escaped);
  }
  const last = blocksOf(`${text}\n\n.`, "escaped").at(-1);
  return last?.type === "fence" ? `${text.replace(/\n$/, "")}\n${last.markup}` : text;
}

const CUT_NOTE = "\n\n*Cut here: the rest is too long for GitHub.*";

/** The first `most` characters or fewer, in whole lines unless that would lose half of them. */
function beginning(text: string, most: number): string {
  const lineEnd = text.lastIndexOf("\n", most);
  return text.slice(0, lineEnd > most / 2 ? lineEnd : most).replace(/\p{Surrogate}$/u, "");
}

/** `postable`, cut to `most` characters with a note that says so. It is empty if not even the note fits. */
export function postableWithin(markdown: string, most: number): string {
  if (most < CUT_NOTE.length) return "";
  let kept = Math.min(markdown.length, most);
  for (;;) {
    // Cutting comes first, since the rest of a code span that is cut in two is no longer code.
    const posted = kept < markdown.length ? postable(beginning(markdown, kept)) + CUT_NOTE : postable(markdown);
    if (posted.length <= most) return posted;
    kept = Math.floor((kept * most) / posted.length);
  }
}

/** GitHub takes 256 characters, which leaves room for the backticks. */
const MAX_TITLE_LENGTH = 150;
const ACTIVE_IN_TITLE = new RegExp(
  String.raw`\`[^\`]*\`|((?<![a-z\d])@[a-z\d][\w/-]*|(?<=${CLOSING_KEYWORD})(?:[\w./-]*#|GH-|https?://\S+/issues/)\d+)`,
  "gi",
);

/** A title has no Markdown but code spans. It may become a commit's subject, where `Fixes #1` closes an issue. */
export function postableTitle(title: string): string {
  const line = visibleCharacters(title).replace(/\s+/g, " ").trim();
  const short = line.length > MAX_TITLE_LENGTH ? `${beginning(line, MAX_TITLE_LENGTH)}…` : line;
  return short.replace(ACTIVE_IN_TITLE, (found, active) => (active ? `\`${found}\`` : found));
}
