// Where the user's rows go in a page that upstream has rewritten.
import { type Counterparts, indentOfRow, type Page, type Row } from "./page.ts";

/** Rows that the user put in the place of `from` up to `to`. An addition takes the place of none. */
export interface Edit {
  from: number;
  to: number;
  rows: Row[];
  /** The blank lines that the user had below them. */
  spaceAfter: string;
}

export interface Position {
  gap: number;
  /** The rows on both sides are the ones that the user saw. */
  isSame: boolean;
  /** The rows go on with the list, table or code above them, and need no blank line. */
  continuesAbove: boolean;
}

const LIST_ITEM = /^\s*(?:[-*+]|\d+[.)])\s/;

/** Whether the row would go on with the list or table that ends at this gap, or runs through it. */
function continues(page: Page, gap: number, row: Row): boolean {
  const [above, below] = [page.rows[gap - 1], page.rows[gap]];
  if (!above || !page.startAt(gap)) return false;
  if (row.text.trimStart().startsWith("|")) return above.text.trimStart().startsWith("|");
  if (!page.isInList(gap - 1) || !(LIST_ITEM.test(row.text) || indentOfRow(row) > 0)) return false;
  // Above a deeper item, it would take that item from its parent.
  return page.startAt(gap) === "block" || indentOfRow(below as Row) <= indentOfRow(row);
}

/** Whether a new block can go here. A colon belongs with what follows it. */
function takesBlock(page: Page, gap: number): boolean {
  return page.startAt(gap) === "block" && (gap === page.end || !/:\W*$/.test(page.rows[gap - 1]?.text ?? ""));
}

/** The gap between the same two rows as before, unless upstream has made code or one sentence of them. */
function sameGap(rows: Counterparts, gap: number): number | undefined {
  const { from, to } = rows;
  const [above, below] = [gap === 0 ? -1 : rows.of(gap - 1), gap === from.end ? to.end : rows.of(gap)];
  if (above === undefined || below !== above + 1) return undefined;
  const isWorse = to.isInCode(below) !== from.isInCode(gap) || (to.isInSentence(below) && !from.isInSentence(gap));
  return isWorse ? undefined : below;
}

/** The gap in code that is beside one of the rows that were beside it. */
function gapInCode(rows: Counterparts, gap: number): number | undefined {
  const above = rows.of(gap - 1);
  const beside = [above === undefined ? undefined : above + 1, rows.of(gap)];
  return beside.find((found) => found !== undefined && rows.to.isInCode(found));
}

/** A gap to search from, and which way: by the row above, the row below, the heading, or else the nearer end. */
function landmark(rows: Counterparts, { from: gap, rows: [first] }: Edit): [gap: number, step: 1 | -1] {
  const { from, to } = rows;
  const continuesList = first !== undefined && continues(from, gap, first);
  if (gap === 0) return [0, 1];
  if (gap === from.end && !continuesList) return [to.end, -1];
  const [above, below] = [rows.of(gap - 1), rows.of(gap)];
  if (above !== undefined) return [above + 1, 1];
  if (below !== undefined && from.headingLevel(gap) === undefined) return [below, -1];
  const heading = rows.of(from.headingAbove(gap) ?? -1);
  if (heading !== undefined) {
    const end = to.sectionEnd(heading + 1);
    const lastItem = continuesList ? to.rows.findLastIndex((_, row) => row < end && to.isInList(row)) : -1;
    return [lastItem > heading ? lastItem + 1 : end, -1];
  }
  if (below !== undefined) return [below, -1];
  return gap * 2 < from.end ? [to.headingLevel(0) === 1 ? 1 : 0, 1] : [to.end, -1];
}

/** The place for rows that the user put at the gap `edit.from`. `level` is set if they are a section of their own. */
export function placeOf(rows: Counterparts, edit: Edit, level?: number): Position {
  const { from, to } = rows;
  const same = sameGap(rows, edit.from);
  if (same !== undefined) return { gap: same, isSame: true, continuesAbove: false };
  const inCode = from.isInCode(edit.from) ? gapInCode(rows, edit.from) : undefined;
  if (inCode !== undefined) return { gap: inCode, isSame: false, continuesAbove: true };

  const [first] = edit.rows;
  const goesOn = (gap: number): boolean =>
    first !== undefined && !from.isInCode(edit.from) && continues(to, gap, first);
  const fits = (gap: number): boolean => takesBlock(to, gap) || goesOn(gap);
  let [gap, step] = landmark(rows, edit);
  // A heading anywhere else would take upstream's next paragraphs for its own.
  if (level !== undefined && edit.from > 0) gap = to.sectionEnd(gap, level);
  while (gap > 0 && !fits(gap)) {
    if (gap === to.end) step = -1;
    gap += step;
  }
  return { gap, isSame: false, continuesAbove: goesOn(gap) };
}

/** The rows that upstream now has in the place of those that the user changed, if they can be told. */
export function rangeOf(rows: Counterparts, { from: start, to: end }: Edit): [number, number] | undefined {
  const { from, to } = rows;
  const own = from.rows.slice(start, end).flatMap((_, index) => rows.of(start + index) ?? []);
  const [above, below] = [start === 0 ? -1 : rows.of(start - 1), end === from.end ? to.end : rows.of(end)];
  const byOwnRows: [number, number][] = own.length > 0 ? [[Math.min(...own), Math.max(...own) + 1]] : [];
  const byNeighbours: [number, number][] = above === undefined || below === undefined ? [] : [[above + 1, below]];
  const ranges = own.length === end - start ? [...byOwnRows, ...byNeighbours] : [...byNeighbours, ...byOwnRows];
  return ranges.find(([first, last]) => {
    const isAboutAsLong = first <= last && last - first <= 2 * (end - start) + 1;
    return isAboutAsLong && to.isInCode(first) === from.isInCode(start) && to.isInCode(last) === from.isInCode(end);
  });
}
