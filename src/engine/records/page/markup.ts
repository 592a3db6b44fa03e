// HTML in which text stays text. Every string that is put into `html` is masked and escaped, so a section cannot forget to.
import { stripVTControlCharacters } from "node:util";
import type { Scanner } from "../../../secrets/scanner.ts";
import { shortHash } from "../../workspace/files.ts";

export interface Masks {
  /** For code and commands, which lose their secrets and nothing else. */
  scanner: Scanner;
  /** For all other text. */
  publish(text: string): string;
}

export type Markup = (masks: Masks) => string;
/** `false` and `undefined` stand for nothing, as in `hasFailed && html`…``. */
export type Content = Markup | string | number | false | undefined | Content[];

const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;" };
/** Beside markup: control characters, and those that reorder text, so that code would not read as it runs. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: `\p{Cc}` is several times slower.
const UNSAFE = /[&<>"\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

export function escaped(text: string): string {
  const codePoint = (found: string): string => `⟨U+${found.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}⟩`;
  return text.replace(UNSAFE, (found) => ENTITIES[found] ?? codePoint(found));
}

function rendered(content: Content, masks: Masks): string {
  if (typeof content === "function") return content(masks);
  if (typeof content === "number") return String(content);
  if (Array.isArray(content)) return content.map((part) => rendered(part, masks)).join("");
  // A colour code in the middle of a secret would hide it from the scanner.
  return content ? escaped(masks.publish(stripVTControlCharacters(content).replaceAll("\r\n", "\n"))) : "";
}

export function html(tags: TemplateStringsArray, ...contents: Content[]): Markup {
  return (masks) => tags.reduce((sofar, tag, at) => sofar + rendered(contents[at - 1], masks) + tag);
}

/** Text in which `backticks` set off code. No other Markdown is read, so nobody's text becomes a link or an image. */
export function prose(text: string | undefined): Markup {
  return (masks) =>
    rendered(text?.trim(), masks)
      .replace(/(?<!`)`([^`\n]+)`(?!`)/g, "<code>$1</code>")
      .replaceAll("\n", "<br>");
}

/** One click selects it all. */
export function command(text: string): Markup {
  return ({ scanner }) => `<pre class="command">${escaped(scanner.mask(text))}</pre>`;
}

export function list(items: Content[], className = "list"): Markup | false {
  return items.length > 0 && html`<ul class="${className}">${items.map((item) => html`<li>${item}</li>`)}</ul>`;
}

/** Labels beside their contents. One with no content is left out. */
export function labelled(rows: [label: string, content: Content][]): Markup {
  const filled = rows.filter(([, content]) => [content].flat().some(Boolean));
  return html`<dl>${filled.map(([label, content]) => html`<dt>${label}</dt><dd>${content}</dd>`)}</dl>`;
}

export function folded(summary: string, content: Content): Markup {
  return html`<details class="fold"><summary>${summary}</summary>${content}</details>`;
}

/** The colour of a state, which always has words beside it. */
export type Tone = "good" | "bad" | "warning" | "quiet";

export function badge(tone: Tone, words: string): Markup {
  return html`<span class="badge ${tone}">${words}</span>`;
}

/** A key is the user's text, so an id is made from it that needs no escaping in a URL. */
export function taskAnchor(key: string): string {
  return `task-${/^[\w.-]+$/.test(key) ? key : shortHash(key)}`;
}
