// Merges Markdown in which the user's edits touch upstream's, where a merge by line gives up.
//
//   base               the user's          upstream's            merged
//   ## Review          ## Review           ## Review             ## Review
//   - Read it.         - Read it.          - Run the tests.      - Run the tests.
//                      - Use pnpm.                               - Use pnpm.
//                                          ## Reply
//                                                                ## Reply
//
// What the user only added is taken out, the rest is merged by line, and each addition is then put where it belongs
// in the result: see places.ts. A line that both sides changed is still a conflict, but of that line alone, so taking
// the user's side does not bring back the old text around it.
import { diffArrays } from "diff";
import { type Hunk, isClean, joinHunks, type LineMerger, type Sides, undisputed } from "./lines.ts";
import { Counterparts, endsSentence, indentOfRow, Page, type Row, textOfRows } from "./page.ts";
import { type Edit, type Position, placeOf, rangeOf } from "./places.ts";

/** Past these, a text merges by line. */
const MAX_LINES = 15_000;
const MAX_EDITED_ROWS = 1000;

/** Where some text of the user's went, in a merge that was not clean by line. */
export interface Move {
  text: string;
  /** Such as `at the end`. */
  place: string;
}

interface Addition extends Edit {
  /** It is one or more sentences at the end of the row above. */
  endsRow?: true;
}

/** What takes the place of some rows of the merged page. */
interface Splice {
  from: number;
  to: number;
  hunks: Hunk[];
  /** The blank lines to put below it, in the place of those that are there. */
  spaceAfter?: string;
}

function editsBetween(before: Page, after: Page): Edit[] | undefined {
  // Editors add and trim spaces at the end of a line.
  const texts = ({ rows }: Page): string[] => rows.map(({ text }) => text.trimEnd());
  const changes = diffArrays(texts(before), texts(after), { maxEditLength: MAX_EDITED_ROWS });
  if (!changes) return undefined;
  const edits: Edit[] = [];
  let [gap, row] = [0, 0];
  for (const { added, removed, count } of changes) {
    if ((added || removed) && edits.at(-1)?.to !== gap) edits.push({ from: gap, to: gap, rows: [], spaceAfter: "" });
    const edit = edits.at(-1) as Edit;
    if (!added) gap += count;
    if (!removed) row += count;
    if (added) edit.rows.push(...after.rows.slice(row - count, row));
    if (added || removed) Object.assign(edit, { to: gap, spaceAfter: after.rows[row]?.lead ?? "" });
  }
  return edits.map((edit, index) => wholeBlocks(before, after, edit, edits[index - 1]?.to ?? -1));
}

/** A diff can start an added code block at the closing fence of the one above it. This moves it up to its own start. */
function wholeBlocks(before: Page, after: Page, edit: Edit, earlierEnd: number): Edit {
  if (edit.from !== edit.to || before.startAt(edit.from)) return edit;
  const first = after.rows.indexOf(edit.rows[0] as Row);
  const end = first + edit.rows.length;
  for (const step of [-1, 1]) {
    const slides = (by: number): boolean => {
      const [leaving, entering] = step < 0 ? [end + by, first + by] : [first + by - 1, end + by - 1];
      return after.rows[leaving]?.text === after.rows[entering]?.text && edit.from + by > earlierEnd;
    };
    for (let by = step; slides(by); by += step) {
      if (!before.startAt(edit.from + by)) continue;
      const [gap, spaceAfter] = [edit.from + by, after.rows[end + by]?.lead ?? ""];
      return { from: gap, to: gap, rows: after.rows.slice(first + by, end + by), spaceAfter };
    }
  }
  return edit;
}

/** The sentences that the user added at the end of a row, if the row is otherwise as it was. */
function addedSentences(base: Page, { from, to, rows: [first] }: Edit): string | undefined {
  const old = base.rows[from]?.text.trimEnd() ?? "";
  if (to !== from + 1 || base.isInCode(from) || !endsSentence(old) || !first?.text.startsWith(`${old} `))
    return undefined;
  const added = first.text.slice(old.length).trimStart();
  return endsSentence(added) ? added : undefined;
}

/** The user's page without what they only added, and those additions by their gaps in it. */
function withoutAdditions(base: Page, ours: Page, edits: Edit[]): { rest: string; additions: Addition[] } {
  const deleted = new Set(edits.flatMap(({ from, to }) => base.rows.slice(from, to).map(({ text }) => text)));
  const rest: Row[] = [];
  const additions: Addition[] = [];
  const add = (addition: Omit<Addition, "from" | "to">): void => {
    if (addition.rows.length > 0) additions.push({ ...addition, from: rest.length, to: rest.length });
  };
  let [inBase, inOurs] = [0, 0];
  // The blank lines below an addition are the addition's.
  const keepUntil = (gap: number): void => {
    const [first, ...more] = ours.rows.slice(inOurs, inOurs + gap - inBase);
    const followsAddition = additions.at(-1)?.from === rest.length;
    if (first) rest.push(followsAddition ? (base.rows[inBase] as Row) : first, ...more);
    inOurs += gap - inBase;
  };
  for (const edit of edits) {
    keepUntil(edit.from);
    [inBase, inOurs] = [edit.to, inOurs + edit.rows.length];
    const sentences = addedSentences(base, edit);
    const wasMoved = edit.rows.every(({ text }) => deleted.has(text));
    if (sentences) {
      rest.push(base.rows[edit.from] as Row);
      add({ rows: [{ lead: "\n", text: sentences }], spaceAfter: "\n", endsRow: true });
      add({ rows: edit.rows.slice(1), spaceAfter: edit.spaceAfter });
    } else if (edit.from === edit.to && !wasMoved) add(edit);
    else rest.push(...edit.rows);
  }
  keepUntil(base.end);
  return { rest: textOfRows(rest) + base.tail, additions };
}

/** The gaps at which a page has these rows. */
function gapsWith(page: Page, rows: Row[]): number[] {
  return [...page.rows.keys()].filter((gap) => rows.every(({ text }, index) => page.rows[gap + index]?.text === text));
}

/** The rows of an addition that upstream has not added too: all of them, none, or all but some whole sentences. */
function stillNew({ rows, from: gap, endsRow }: Addition, { from, to }: Counterparts): Row[] {
  const isAdopted = (part: Row[]): boolean => gapsWith(to, part).length > gapsWith(from, part).length;
  if (endsRow) return to.rows.some(({ text }) => text.includes(` ${rows[0]?.text.trim()}`)) ? [] : rows;
  if (isAdopted(rows)) return [];
  const own = new Page(textOfRows(rows));
  const standsAlone = (index: number): boolean => Boolean(own.startAt(index) && own.startAt(index + 1));
  const isDoubled = (row: Row, index: number): boolean =>
    !from.isInCode(gap) && standsAlone(index) && endsSentence(row.text) && isAdopted([row]);
  return rows.filter((row, index) => !isDoubled(row, index));
}

/** Rows as a block of their own. Code that has lost its block gets a fence, and nothing else may be indented as code. */
function asBlock(rows: Row[], source: Page, gap: number): string {
  const text = textOfRows(rows).slice(rows[0]?.lead.length);
  const fence = gap < source.end && source.fenceAt(gap);
  if (fence) return `${fence}\n${text}${fence}\n`;
  const indent = rows[0] && source.isInList(gap - 1) ? indentOfRow(rows[0]) : 0;
  return indent < 4 ? text : text.replace(new RegExp(`^[ \\t]{0,${indent}}`, "gm"), "");
}

function spliceAt(
  { gap, isSame, continuesAbove }: Position,
  edit: Edit,
  { from, to }: Counterparts,
): Splice & { hunks: [string] } {
  const at = { from: gap, to: gap };
  if (isSame) return { ...at, hunks: [textOfRows(edit.rows)], spaceAfter: gap < to.end ? edit.spaceAfter : undefined };
  if (continuesAbove) return { ...at, hunks: [textOfRows(edit.rows)] };
  return { ...at, hunks: [`\n${asBlock(edit.rows, from, edit.from)}`], spaceAfter: gap < to.end ? "\n" : undefined };
}

function describe(page: Page, gap: number): string {
  if (gap === page.end) return "at the end";
  const heading = page.rows[page.headingAbove(gap) ?? -1];
  return heading ? `under "${heading.text.replace(/^#+/, "").trim()}"` : "at the top";
}

function carry(addition: Addition, rows: Counterparts, moves: Move[]): Splice[] {
  const { from, to } = rows;
  const text = addition.rows[0]?.text.trim() ?? "";
  const edit = { ...addition, rows: stillNew(addition, rows) };
  if (edit.rows.length === 0) {
    moves.push({ text, place: "in the template itself" });
    return [];
  }
  const row = addition.endsRow ? rows.of(edit.from - 1) : undefined;
  const above = to.rows[row ?? -1];
  if (row !== undefined && above && endsSentence(above.text)) {
    moves.push({ text, place: describe(to, row) });
    return [{ from: row, to: row + 1, hunks: [`${above.lead}${above.text.trimEnd()} ${text}\n`] }];
  }
  const isWholeSection = from.sectionEnd(edit.from) === edit.from;
  const level = isWholeSection ? /^#{1,6}(?= )/.exec(text)?.[0].length : undefined;
  const place = placeOf(rows, edit, level);
  moves.push({ text, place: describe(to, place.gap) });
  return [spliceAt(place, edit, rows)];
}

/** A change of the user's that a merge by line disputes, against only the rows that upstream has in that place. */
function dispute(edit: Edit, rows: Counterparts, moves: Move[]): Splice {
  const { from, to } = rows;
  const oldRows = from.rows.slice(edit.from, edit.to);
  const [start, end] = rangeOf(rows, edit) ?? [0, 0];
  if (start === end) {
    const { hunks, ...splice } = spliceAt(placeOf(rows, edit), edit, rows);
    const ours = edit.rows.length > 0 ? hunks[0] : "";
    return { ...splice, hunks: [{ base: textOfRows(oldRows), ours, theirs: "" }] };
  }
  const newRows = to.rows.slice(start, end);
  // The blank lines above are in dispute only if the user deleted the rows.
  const lead = edit.rows.length > 0 ? (newRows[0]?.lead ?? "") : undefined;
  const textOf = (side: Row[]): string => textOfRows(side).slice(lead === undefined ? 0 : side[0]?.lead.length);
  const sides = { base: textOf(oldRows), ours: textOf(edit.rows), theirs: textOf(newRows) };
  // A paragraph or an item stands by itself, so upstream's change to the next one is no clash. A line of code may not.
  const standsAlone = [start, end].every((gap) => to.startAt(gap)) && edit.rows.length > 0;
  const settled = standsAlone || sides.ours === sides.theirs ? undisputed(sides) : undefined;
  if (settled !== undefined) moves.push({ text: edit.rows[0]?.text.trim() ?? "", place: describe(to, start) });
  return { from: start, to: end, hunks: [lead ?? "", settled ?? sides] };
}

/** The page with the splices made. An addition inside another splice follows it. Undefined if two replace one row. */
function spliced(page: Page, splices: Splice[]): Hunk[] | undefined {
  const rows = page.rows.map((row) => ({ ...row }));
  const hunks: Hunk[] = [];
  let done = 0;
  for (const { from, to, hunks: own, spaceAfter } of splices.toSorted((a, b) => a.from - b.from || a.to - b.to)) {
    if (from < done && to > from) return undefined;
    hunks.push(textOfRows(rows.slice(done, from)), ...own);
    done = Math.max(done, to);
    const next = rows[done];
    if (next && spaceAfter !== undefined) next.lead = spaceAfter;
  }
  const [first = "", ...rest] = [...hunks, textOfRows(rows.slice(done)) + page.tail].filter((hunk) => hunk !== "");
  // Whatever is now at the top starts as the page did.
  return [typeof first === "string" ? first.replace(/^\s*\n|^/, page.rows[0]?.lead ?? "") : first, ...rest];
}

/** Whether a clean merge by line has an addition once, and has made neither code nor part of a sentence of it. */
function isSound({ from: gap, rows, endsRow }: Addition, rest: Page, ours: Page, merged: Page): boolean {
  const found = gapsWith(merged, rows);
  const fits = (at: number): boolean =>
    (!merged.isInCode(at) || rest.isInCode(gap)) &&
    (!merged.isInSentence(at) || gapsWith(ours, rows).some((was) => ours.isInSentence(was)));
  const isDoubled = found.length > gapsWith(ours, rows).length && endsSentence(rows.at(-1)?.text ?? "");
  return endsRow === true || (found.some(fits) && !isDoubled);
}

/** A merger for the prose of one file. It adds to `moves` what the user should be told. */
export function proseMerger(mergeLines: LineMerger, moves: Move[]): LineMerger {
  return (sides: Sides) => {
    const byLine = mergeLines(sides);
    const isTooLong = Object.values(sides).join("").split("\n").length > MAX_LINES;
    // With no base, which is so where the state has lost it, the whole of an old version would pass for an addition.
    if (undisputed(sides) !== undefined || sides.base === "" || isTooLong) return byLine;
    const [base, ours] = [new Page(sides.base), new Page(sides.ours)];
    const edits = editsBetween(base, ours);
    if (!edits) return byLine;
    const { rest, additions } = withoutAdditions(base, ours, edits);
    const restPage = new Page(rest);
    const clean = isClean(byLine) && new Page(joinHunks(byLine));
    if (clean && additions.every((addition) => isSound(addition, restPage, ours, clean))) return byLine;

    const hunks = mergeLines({ ...sides, ours: rest });
    const [asBase, asOurs, merged] = (["base", "ours", "theirs"] as const).map(
      (side) => new Page(joinHunks(hunks, side)),
    ) as [Page, Page, Page];
    const [fromBase, fromRest] = [new Counterparts(asBase, merged), new Counterparts(restPage, merged)];
    const moved: Move[] = [];
    const disputes = editsBetween(asBase, asOurs)?.map((edit) => dispute(edit, fromBase, moved));
    const result =
      disputes && spliced(merged, [...disputes, ...additions.flatMap((addition) => carry(addition, fromRest, moved))]);
    if (result) moves.push(...moved);
    return result ?? byLine;
  };
}
