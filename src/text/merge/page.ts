// Markdown as the prose merger sees it: rows of text, and what lies at each gap between them.
import MarkdownIt from "markdown-it";

/** A line that is not blank, with the blank lines above it. Both keep their line endings. */
export interface Row {
  lead: string;
  text: string;
}

export function textOfRows(rows: Row[]): string {
  return rows.map(({ lead, text }) => lead + text).join("");
}

export function indentOfRow({ text }: Row): number {
  return text.length - text.trimStart().length;
}

export function endsSentence(text: string): boolean {
  return /[.!?][)*_`"']*\s*$/.test(text);
}

/** What a row begins: a block at the top level, an item of a list, or a row of a table. */
type Start = "block" | "item" | "tableRow";

const STARTS: Record<string, Start> = { list_item_open: "item", tr_open: "tableRow" };
const parser = new MarkdownIt({ html: true }).disable(["inline", "reference"]);

/** Rows and gaps have the same numbers: gap 0 is the top, and gap `rows.length` is the end. */
export class Page {
  readonly rows: Row[] = [];
  /** The blank lines at the end. */
  readonly tail: string;
  private readonly starts = new Map<number, Start>();
  private readonly headingLevels = new Map<number, number>();
  private readonly listRows = new Set<number>();
  /** For each gap inside code, the fence that opened it. Indented code has none. */
  private readonly fences = new Map<number, string>();

  constructor(text: string) {
    const rowAtLine: number[] = [];
    let lead = "";
    for (const line of text.match(/[^\n]*\n|[^\n]+/g) ?? []) {
      rowAtLine.push(this.rows.length);
      if (line.trim() !== "") this.rows.push({ lead, text: line });
      lead = line.trim() === "" ? lead + line : "";
    }
    this.tail = lead;
    for (const { type, map, level, tag, markup, content } of parser.parse(text, {})) {
      if (!map) continue;
      const [first = 0, end = 0] = map.map((line) => rowAtLine[line] ?? this.rows.length);
      const start = level === 0 ? "block" : STARTS[type];
      if (start && !this.starts.has(first)) this.starts.set(first, start);
      if (type === "heading_open" && level === 0) this.headingLevels.set(first, Number(tag.slice(1)));
      if (type.endsWith("_list_open")) for (let row = first; row < end; row++) this.listRows.add(row);
      if (type !== "fence" && type !== "code_block") continue;
      const isUnclosed = type === "fence" && content.split("\n").length === map[1] - map[0];
      for (let gap = first + 1; gap < end + Number(isUnclosed); gap++) this.fences.set(gap, markup);
    }
  }

  get end(): number {
    return this.rows.length;
  }

  startAt(gap: number): Start | undefined {
    return gap === this.end && !this.isInCode(gap) ? "block" : this.starts.get(gap);
  }

  isInCode(gap: number): boolean {
    return this.fences.has(gap);
  }

  fenceAt(gap: number): string | undefined {
    return this.fences.get(gap);
  }

  isInList(row: number): boolean {
    return this.listRows.has(row);
  }

  isInSentence(gap: number): boolean {
    return !this.startAt(gap) && !this.isInCode(gap) && !endsSentence(this.rows[gap - 1]?.text ?? ".");
  }

  headingLevel(row: number): number | undefined {
    return this.headingLevels.get(row);
  }

  /** The row of the nearest heading above a gap. */
  headingAbove(gap: number): number | undefined {
    return [...this.headingLevels.keys()].findLast((row) => row < gap);
  }

  /** The first gap from this one on that ends a section of this level or a higher one. */
  sectionEnd(gap: number, level = 6): number {
    return [...this.headingLevels].find(([row, found]) => row >= gap && found <= level)?.[0] ?? this.end;
  }
}

/** Where the rows of one version of a page are in another. */
export class Counterparts {
  private readonly wordSets = new Map<Row, Set<string>>();
  private readonly known: Set<string>;

  constructor(
    readonly from: Page,
    readonly to: Page,
  ) {
    this.known = new Set(from.rows.map(({ text }) => text));
  }

  /** The same row, else a rewording of it. */
  of(row: number): number | undefined {
    return this.from.rows[row] && (this.sameRow(row) ?? this.rewording(row));
  }

  /** A row that repeats, or has no words, such as a fence, is told by the rows around it, or the page's end. */
  private sameRow(row: number): number | undefined {
    const { from, to } = this;
    const isSame = (a: number, b: number): boolean =>
      from.rows[a] !== undefined && from.rows[a].text === to.rows[b]?.text;
    const context = (other: number, step: number): number => {
      let length = 0;
      while (length < 8 && isSame(row + (length + 1) * step, other + (length + 1) * step)) length++;
      return length;
    };
    const found = [...to.rows.keys()].filter((other) => isSame(row, other));
    const { text } = from.rows[row] as Row;
    const isUnique = found.length === 1 && from.rows.filter((other) => other.text === text).length === 1;
    const hasWords = /[\p{L}\p{N}]/u.test(text);
    if (isUnique && hasWords) return found[0];
    const sharesEnd = (other: number): boolean =>
      hasWords && ((row === 0 && other === 0) || (row === from.end - 1 && other === to.end - 1));
    return best(found, (other) => context(other, -1) + context(other, 1) + Number(sharesEnd(other)), 1);
  }

  /** The new row of the same kind that shares most of its words, if that is half of them. */
  private rewording(row: number): number | undefined {
    const { from, to } = this;
    const words = this.wordsOf(from.rows[row] as Row);
    const kindOf = (page: Page, at: number): string => `${page.isInCode(at)} ${page.headingLevel(at) !== undefined}`;
    const candidates = [...to.rows.keys()].filter(
      (other) => !this.known.has((to.rows[other] as Row).text) && kindOf(to, other) === kindOf(from, row),
    );
    const likeness = (other: number): number => {
      const others = this.wordsOf(to.rows[other] as Row);
      return (2 * [...words].filter((word) => others.has(word)).length) / (words.size + others.size);
    };
    return best(candidates, likeness, 0.5);
  }

  private wordsOf(row: Row): Set<string> {
    const words = this.wordSets.get(row) ?? new Set(row.text.toLowerCase().match(/\p{L}[\p{L}\p{N}]*/gu));
    this.wordSets.set(row, words);
    return words;
  }
}

/** The first of the rows with the highest score, if that is at least `least`. */
function best(rows: number[], scoreOf: (row: number) => number, least: number): number | undefined {
  const scored = rows.map((row) => ({ row, score: scoreOf(row) })).filter(({ score }) => score >= least);
  return scored.sort((a, b) => b.score - a.score)[0]?.row;
}
