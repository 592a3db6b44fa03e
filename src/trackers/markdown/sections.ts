// Cuts a plan into tasks, in each of the forms that a task can have. `choice.ts` chooses the form.
import { type Label, labelsOf, ORDER_MARKS, wordingOf } from "../wording.ts";
import { type Blocks, type Heading, itemsIn, type LineRange, type ListItem } from "./blocks.ts";
import type { Outline, Series } from "./outline.ts";

export interface TaskSection extends LineRange {
  id: string;
  title: string;
  /** With numbering such as `1.2` and `(depends on T012)` left in. */
  numberedTitle: string;
  /** The first line after the title. */
  titleEnd: number;
  /** A heading's own line is not part of the body. A list item's is. */
  bodyLine: number;
  /** Marked `[P]`: it may run beside the marked tasks next to it. */
  isParallel: boolean;
  /** The heading above a task that is a list item, such as `Storage`. */
  under?: Heading;
}

/** `Task 3: Title`, `Task ID: 3`, `**Task 2.1** - Title`, `✅ Iteration 4 (optional): Title`. */
const TASK_HEADING =
  /^[^\p{L}\p{N}]*(?:task(?: id:)?|iteration)\s+#?([a-z]{0,3}-?\d+(?:[.-]?[a-z]\d*\b|[.-]\d+)*)(?![\w'’])(.*)$/isu;
/** `Task parser: Title`. The words left out head a section about the tasks, as in `Task list: phase 1`. */
const NAMED_TASK_HEADING =
  /^task\s+(?!(?:id|list|breakdown|overview|summary|order|dependencies|format|status|description|notes):)(\w[\w.-]*)(:\s*\S.*)$/is;
export const TASK_ID = /^[*_`[]*(T-?\d+(?:\.\d+)*[a-z]?)(?![\da-z])[*_`\]:.]*\s*/i;
/** `2.` or `2.1`, after a box. */
const PLAIN_NUMBER = /^[*_]*(\d+(?:\.\d+)+|\d+(?=[.)]))[.):]?[*_]*\s/;
const PARALLEL = /\[P\]\s*/i;
/** `[US1]` or `[Final]`, which would start a commit's subject. */
const LEADING_TAGS = /^(?: *\[\w+\] +)+/;

/** The number that starts each item, as in `2.1` or `Unit 2:`. Where few have one, it is content, as in `1.5 GB`. */
export function numberingOfItems(items: ListItem[]): (Label | undefined)[] {
  const worded = labelsOf(items.map(({ text }) => text));
  const labels = items.map(({ text }, at) => {
    const [label = "", number] = PLAIN_NUMBER.exec(text) ?? [];
    return number ? { text: label, word: "", number } : worded[at];
  });
  return labels.filter(Boolean).length * 2 >= items.length ? labels : worded;
}

export function boxesIn(blocks: Blocks, range: LineRange): ListItem[] {
  return itemsIn(blocks, range).filter(({ box }) => box);
}

function titleOf(text: string): string {
  const title = text.replace(PARALLEL, "").replace(/\s+/g, " ");
  return title
    .replace(/^[\s*_]*[:：.、)–—-][\s*]*/, "")
    .replaceAll("**", "")
    .replace(LEADING_TAGS, "")
    .trim();
}

export function wordingOfTask({ lines }: Blocks, { title, titleEnd, end }: TaskSection): string {
  const text = lines.slice(titleEnd, end).join("\n").trimEnd();
  // A rule between two tasks is part of neither.
  return wordingOf(`${title}\n${text.replace(/\n-{3,}$/, "")}`);
}

/** `rest` is what follows the heading's number. If that is nothing, the first line below it is the title. */
function headedTask({ lines }: Blocks, heading: Heading, end: number, id: string, rest: string): TaskSection {
  const firstLine = (): string | undefined => lines.slice(heading.end, end).find((line) => wordingOf(line));
  return {
    id,
    title:
      titleOf(rest.replace(ORDER_MARKS, "")) ||
      titleOf(wordingOf(firstLine() ?? "Untitled task")).replace(/^title: /i, ""),
    numberedTitle: titleOf(rest) || `Task ${id}`,
    line: heading.line,
    titleEnd: heading.end,
    bodyLine: heading.end,
    end,
    isParallel: PARALLEL.test(rest),
  };
}

/** Headings that say `Task`, at any level. */
export function declaredTasks(blocks: Blocks): TaskSection[] {
  const found: { heading: Heading; end: number; id: string; rest: string }[] = [];
  const ids = new Set<string>();
  const taskLevel = blocks.headings.find(({ text }) => TASK_HEADING.test(text))?.level;
  let open: (typeof found)[number] | undefined;
  for (const heading of blocks.headings) {
    const named = NAMED_TASK_HEADING.exec(heading.text);
    const isNamed = named !== null && (taskLevel ?? heading.level) === heading.level;
    const [, id, rest = ""] = isNamed ? named : (TASK_HEADING.exec(heading.text) ?? []);
    const isBelow = open !== undefined && heading.level > open.heading.level;
    // `#### Task 1.2` and `#### Task 1 notes` belong to `### Task 1`.
    const isOwnPart = isBelow && open && id?.startsWith(open.id) && !/^\d/.test(id.slice(open.id.length));
    if (id ? isOwnPart : isBelow || heading.isUnderlined) continue;
    if (open) open.end = heading.line;
    open = undefined;
    // Without a separator it is prose, such as `Task 3 results`, unless the number is new.
    if (!id || (/^\s+\p{L}/u.test(rest) && ids.has(id))) continue;
    ids.add(id);
    open = { heading, end: blocks.lines.length, id, rest };
    found.push(open);
  }
  return found.map(({ heading, end, id, rest }) => headedTask(blocks, heading, end, id, rest));
}

export function seriesTasks(blocks: Blocks, { members }: Series): TaskSection[] {
  return members.map(({ heading, end, numbering }, index) => {
    const { number = "", rest = "" } = numbering ?? {};
    // An id goes into file names and commands, so `二` gives way to the position.
    return headedTask(blocks, heading, end, /^\w/.test(number) ? number : String(index + 1), rest);
  });
}

/** Items of a list. One that is numbered `1.1` is part of the `1` or `1.0` above it, indented or not. */
export function itemTasks(blocks: Blocks, { lists }: Outline, items: ListItem[]): TaskSection[] {
  const headings = blocks.headings.filter(({ isUnderlined }) => !isUnderlined);
  const nextInList = new Map(lists.flatMap((list) => list.items.map((item, at) => [item, list.items[at + 1]])));
  const labels = numberingOfItems(items);
  const tasks: TaskSection[] = [];
  let next = 0;
  let group: { task: TaskSection; prefix: string } | undefined;
  for (const [at, item] of items.entries()) {
    while ((headings[next]?.line ?? item.line) < item.line) next++;
    const under = headings[next - 1];
    const id = TASK_ID.exec(item.text)?.[1];
    const label = id ? undefined : labels[at];
    // `- [ ] **Unit 2: Title**` is used as a heading, with the text below it not indented.
    const isHeading = !!label?.word && label.text.startsWith("**");
    const nextStart = Math.min(items[at + 1]?.line ?? Infinity, headings[next]?.line ?? blocks.lines.length);
    const end = isHeading ? nextStart : (nextInList.get(item)?.line ?? item.end);
    if (group && group.task.under === under && label?.number.startsWith(group.prefix)) {
      group.task.end = end;
      continue;
    }
    const headline = item.text.split(/\n(?=[*_]*(?:after|files|forbidden)\b)/i)[0] ?? "";
    const withoutId = headline.replace(TASK_ID, "");
    const task = {
      id: id ?? String(tasks.length + 1),
      title: titleOf(withoutId.slice(label?.text.length).replace(ORDER_MARKS, "")) || "Untitled task",
      numberedTitle: titleOf(withoutId),
      line: item.line,
      titleEnd: item.line + headline.split("\n").length,
      bodyLine: item.line,
      end,
      isParallel: PARALLEL.test(item.text),
      under,
    };
    tasks.push(task);
    group = label && { task, prefix: `${label.number.replace(/\.0$/, "")}.` };
  }
  return tasks;
}
