// The parts of a Markdown file that give a plan its shape, by line. Lines count from 0, and an end is exclusive.
import MarkdownIt from "markdown-it";

export interface Heading {
  line: number;
  end: number;
  level: number;
  text: string;
  /** Written over `===` or `---`. Often that is a rule typed with no blank line above it, and no heading. */
  isUnderlined: boolean;
}

export interface ListItem {
  line: number;
  end: number;
  isTopLevel: boolean;
  /** Its first paragraph, without the checkbox. */
  text: string;
  box?: "open" | "ticked";
}

export interface Blocks {
  lines: string[];
  headings: Heading[];
  items: ListItem[];
  /** The lines of code blocks and comments, where nothing has a meaning for the plan. */
  literal: Set<number>;
  /** Where a code block or comment starts that runs to the end of the file. */
  unclosed?: number;
}

/** Marks such as `[~]` and `[-]` are not ticks, so the work counts as open. */
export const CHECKBOX = /\[([ \u00a0xX~/!?>-])\](?=\s|$)/;
const LEADING_CHECKBOX = new RegExp(`^${CHECKBOX.source}\\s*`);

const parser = new MarkdownIt("commonmark");
parser.core.ruler.enableOnly(["normalize", "block"]);

export function readBlocks(text: string): Blocks {
  // A Mac types a no-break space after `#` if Option is still held, and Markdown would see no heading.
  const lines = text
    .replace(/^\uFEFF/, "")
    .replaceAll("\u00a0", " ")
    .split(/\r\n?|\n/);
  const blocks: Blocks = { lines, headings: [], items: [], literal: new Set() };
  // Only a block that is left open takes in the two lines added here.
  const tokens = parser.parse(`${lines.join("\n")}\n\n***`, {});
  for (const [at, { type, map, level, tag, markup }] of tokens.entries()) {
    const [line = 0, end = 0] = map ?? [];
    if (type === "heading_open" && level === 0) {
      const text = tokens[at + 1]?.content ?? "";
      blocks.headings.push({ line, end, level: Number(tag[1]), text, isUnderlined: !markup.startsWith("#") });
    } else if (type === "list_item_open") {
      const first = tokens[at + 2];
      const content = first?.type === "inline" && first.map?.[0] === line ? first.content : "";
      const mark = LEADING_CHECKBOX.exec(content)?.[1];
      const box = mark === undefined ? undefined : mark.toLowerCase() === "x" ? "ticked" : "open";
      blocks.items.push({ line, end, isTopLevel: level === 1, text: content.replace(LEADING_CHECKBOX, ""), box });
    } else if (["fence", "code_block", "html_block"].includes(type)) {
      if (end > lines.length + 1) blocks.unclosed = line;
      for (let inside = line; inside < end; inside++) blocks.literal.add(inside);
    }
  }
  return blocks;
}
