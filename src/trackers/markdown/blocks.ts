// The parts of a Markdown file that give a plan its shape, by line. Lines count from 0, and an end is exclusive.
import MarkdownIt from "markdown-it";

export interface LineRange {
  line: number;
  end: number;
}

export interface Heading extends LineRange {
  level: number;
  text: string;
  /** Written over `===` or `---`. Often that is a rule typed with no blank line above it, and no heading. */
  isUnderlined: boolean;
}

export interface ListItem extends LineRange {
  isTopLevel: boolean;
  /** In a numbered list. */
  number?: number;
  /** Its first paragraph, without the checkbox. */
  text: string;
  /** An `optional` box is an open one with a star, `[ ]*`. */
  box?: "open" | "optional" | "ticked";
}

export interface Blocks {
  lines: string[];
  headings: Heading[];
  /** Paragraphs that open with a line in bold, which people use as headings. */
  boldLines: Heading[];
  items: ListItem[];
  /** The lines of code blocks and comments, where nothing has a meaning for the plan. */
  literal: Set<number>;
  /** Those of them that are fenced or commented out. The rest may be indented, or follow a tag, by accident. */
  fenced: Set<number>;
  /** Where a code block or comment starts that runs to the end of the file. */
  unclosed?: number;
}

/** Marks such as `[~]` and `[-]` are not ticks, so the work counts as open. */
export const CHECKBOX = /\[([ \u00a0xX~/!?>-])\](?=\s|$|(?<=[-*+.)] \[.\])\\?\*\s|(?<=\*\*\[.\])\*\*)/;
const LEADING_CHECKBOX = /^(?:\*\*)?\[([ xX~/!?>-])\](?:(?<=\*\*\[.\])\*\*|(\\?\*))?(?:\s+|$)/;
const BOLD_LINE = /^\*\*([^*\n]+)\*\*:? *(?:\n|$)/;
/** Below every real heading. */
export const BOLD_LEVEL = 7;

const parser = new MarkdownIt("commonmark");
parser.core.ruler.enableOnly(["normalize", "block"]);

function boxOf(content: string): ListItem["box"] {
  const [, mark, star] = LEADING_CHECKBOX.exec(content) ?? [];
  if (mark === undefined) return undefined;
  if (mark.toLowerCase() === "x") return "ticked";
  return star ? "optional" : "open";
}

export function readBlocks(text: string): Blocks {
  // A Mac types a no-break space after `#` if Option is still held, and Markdown would see no heading.
  const lines = text
    .replace(/^\uFEFF/, "")
    .replaceAll("\u00a0", " ")
    .split(/\r\n?|\n/);
  const blocks: Blocks = { lines, headings: [], boldLines: [], items: [], literal: new Set(), fenced: new Set() };
  // Only a block that is left open takes in the two lines added here.
  const tokens = parser.parse(`${lines.join("\n")}\n\n***`, {});
  for (const [at, { type, map, level, tag, markup, info, content }] of tokens.entries()) {
    const [line = 0, end = 0] = map ?? [];
    if (type === "heading_open" && level === 0) {
      const text = tokens[at + 1]?.content ?? "";
      blocks.headings.push({ line, end, level: Number(tag[1]), text, isUnderlined: !markup.startsWith("#") });
    } else if (type === "paragraph_open" && level === 0) {
      const text = BOLD_LINE.exec(tokens[at + 1]?.content ?? "")?.[1];
      if (text) blocks.boldLines.push({ line, end: line + 1, level: BOLD_LEVEL, text, isUnderlined: false });
    } else if (type === "list_item_open") {
      const first = tokens[at + 2];
      const opening = first?.type === "inline" && first.map?.[0] === line ? first.content : "";
      const text = opening.replace(LEADING_CHECKBOX, "");
      const number = info ? Number(info) : undefined;
      blocks.items.push({ line, end, isTopLevel: level === 1, number, text, box: boxOf(opening) });
    } else if (["fence", "code_block", "html_block"].includes(type)) {
      if (end > lines.length + 1) blocks.unclosed = line;
      const isFenced = type === "fence" || content.trimStart().startsWith("<!--");
      for (let inside = line; inside < end; inside++) {
        blocks.literal.add(inside);
        if (isFenced) blocks.fenced.add(inside);
      }
    }
  }
  return blocks;
}

/** The items that start in a range, by binary search, since each task asks. */
export function itemsIn({ items }: Blocks, { line, end }: LineRange): ListItem[] {
  const firstFrom = (wanted: number): number => {
    let [low, high] = [0, items.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((items[middle] as ListItem).line < wanted) low = middle + 1;
      else high = middle;
    }
    return low;
  };
  return items.slice(firstFrom(line), firstFrom(end));
}

export const coversLine = ({ line, end }: LineRange, at: number): boolean => at >= line && at < end;

export function textOf({ lines }: Blocks, { line, end }: LineRange): string {
  return lines.slice(line, end).join("\n").trim();
}
