// Finds which lines of a plan are tasks, and which are its acceptance criteria.
import { ORDER_MARKS, wordingOf } from "../wording.ts";
import type { Blocks, Heading, ListItem } from "./blocks.ts";

export interface LineRange {
  line: number;
  end: number;
}

export interface TaskSection extends LineRange {
  id: string;
  title: string;
  /** With numbering such as `1.2` and `(depends on T012)` left in. */
  numberedTitle: string;
  /** The first line after the title. */
  titleEnd: number;
  /** A heading's own line is not part of the body. */
  bodyLine: number;
  /** Marked `[P]`: it may run beside the marked tasks next to it. */
  isParallel: boolean;
  /** The heading above a checkbox task, such as `Phase 2: Storage`. */
  under?: Heading;
  boxes: ListItem[];
}

/** `Task 3: Title`, `**Task 2.1** - Title`, `✅ Iteration 4 (optional): Title`. */
const TASK_HEADING =
  /^[^\p{L}\p{N}]*(?:task|iteration)\s+#?([a-z]{0,3}-?\d+(?:[.-]?[a-z]\d*\b|[.-]\d+)*)(?![\w'’])(.*)$/isu;
/** `Task parser: Title`. The words left out head a section about the tasks, as in `Task list: phase 1`. */
const NAMED_TASK_HEADING =
  /^task\s+(?!(?:list|breakdown|overview|summary|order|dependencies|format|status|description|notes):)(\w[\w.-]*)(:\s*\S.*)$/is;
const TASK_ID = /^[*_`[]*(T-?\d+(?:\.\d+)*[a-z]?)(?![\da-z])[*_`\]:.]*\s*/i;
const PARALLEL = /\[P\]\s*/i;
/** `[US1]` or `[Final]`, which would start a commit's subject. */
const LEADING_TAGS = /^(?: *\[\w+\] +)+/;
const ACCEPTANCE = /^[^\p{L}]*(?:acceptance(?: criteria)?|success criteria|definition of done)[^\p{L}]*$/iu;

const isWithin = ({ line, end }: LineRange, at: number): boolean => at >= line && at < end;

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

function titleOf(text: string): string {
  const title = text.replace(PARALLEL, "").replace(/\s+/g, " ");
  return title
    .replace(/^[\s*_]*[:：.)–—-][\s*]*/, "")
    .replaceAll("**", "")
    .replace(LEADING_TAGS, "")
    .trim();
}

/** For a heading such as `Task 3`, which says nothing but its number. */
function firstLineOf({ lines }: Blocks, { bodyLine, end }: TaskSection): string {
  const first = lines.slice(bodyLine, end).find((line) => wordingOf(line));
  return titleOf(wordingOf(first ?? "Untitled task"));
}

export function wordingOfTask({ lines }: Blocks, { title, titleEnd, end }: TaskSection): string {
  const text = lines.slice(titleEnd, end).join("\n").trimEnd();
  // A rule between two tasks is part of neither.
  return wordingOf(`${title}\n${text.replace(/\n-{3,}$/, "")}`);
}

function headingTasks(blocks: Blocks): TaskSection[] {
  const tasks: TaskSection[] = [];
  const ids = new Set<string>();
  const taskLevel = blocks.headings.find(({ text }) => TASK_HEADING.test(text))?.level;
  let open: { task: TaskSection; level: number } | undefined;
  for (const heading of blocks.headings) {
    const named = NAMED_TASK_HEADING.exec(heading.text);
    const isNamed = named !== null && (taskLevel ?? heading.level) === heading.level;
    const [, id, rest = ""] = isNamed ? named : (TASK_HEADING.exec(heading.text) ?? []);
    const isBelow = open !== undefined && heading.level > open.level;
    // `#### Task 1.2` and `#### Task 1 notes` belong to `### Task 1`.
    const isOwnPart = isBelow && open && id?.startsWith(open.task.id) && !/^\d/.test(id.slice(open.task.id.length));
    if (id ? isOwnPart : isBelow || heading.isUnderlined) continue;
    if (open) open.task.end = heading.line;
    open = undefined;
    // Without a separator it is prose, such as `Task 3 results`, unless the number is new.
    if (!id || (/^\s+\p{L}/u.test(rest) && ids.has(id))) continue;
    ids.add(id);
    const range = { line: heading.line, titleEnd: heading.end, bodyLine: heading.end, end: blocks.lines.length };
    const titles = { title: titleOf(rest.replace(ORDER_MARKS, "")), numberedTitle: titleOf(rest) || `Task ${id}` };
    const task = { id, ...titles, ...range, isParallel: PARALLEL.test(rest), boxes: [] };
    tasks.push(task);
    open = { task, level: heading.level };
  }
  return tasks;
}

function checkboxTasks(blocks: Blocks, acceptance: LineRange | undefined): TaskSection[] {
  const boxes = blocks.items.filter(
    ({ box, isTopLevel, line }) => box && isTopLevel && !(acceptance && isWithin(acceptance, line)),
  );
  // Where tasks have ids, a checkbox under a heading with no such task is a checklist about the plan.
  const headings = blocks.headings.filter(({ isUnderlined }) => !isUnderlined);
  let next = 0;
  const placed = boxes.map((item) => {
    while ((headings[next]?.line ?? item.line) < item.line) next++;
    return { item, under: headings[next - 1], id: TASK_ID.exec(item.text)?.[1] };
  });
  const withIds = new Set(placed.filter(({ id }) => id).map(({ under }) => under));
  return placed
    .filter(({ under }) => withIds.size === 0 || withIds.has(under))
    .map(({ item: { line, end, text }, under, id }, index) => {
      const headline = text.split(/\n(?=[*_]*(?:after|files|forbidden)\b)/i)[0] ?? "";
      return {
        id: id ?? String(index + 1),
        title: titleOf(wordingOf(`- [ ] ${headline.replace(TASK_ID, "")}`)),
        numberedTitle: titleOf(headline.replace(TASK_ID, "")),
        line,
        titleEnd: line + headline.split("\n").length,
        bodyLine: line,
        end,
        isParallel: PARALLEL.test(text),
        under,
        boxes: [],
      };
    });
}

function acceptanceSection(blocks: Blocks, tasks: TaskSection[]): LineRange | undefined {
  const heading = blocks.headings.find(
    ({ text, line }) => ACCEPTANCE.test(text) && !tasks.some((task) => isWithin(task, line)),
  );
  if (!heading) return undefined;
  const ends = [
    blocks.headings.find(({ line, level }) => line > heading.line && level <= heading.level)?.line,
    tasks.find(({ line }) => line > heading.line)?.line,
    // In a checkbox plan, the tasks may follow under a heading of any level.
    tasks.length === 0 ? blocks.headings.find(({ line }) => line > heading.line)?.line : undefined,
  ];
  return { line: heading.line, end: Math.min(...ends.map((end) => end ?? blocks.lines.length)) };
}

export function findSections(blocks: Blocks): { tasks: TaskSection[]; acceptance?: LineRange } {
  const headed = headingTasks(blocks);
  const acceptance = acceptanceSection(blocks, headed);
  const tasks = headed.length > 0 ? headed : checkboxTasks(blocks, acceptance);
  for (const task of tasks) {
    task.boxes = itemsIn(blocks, task).filter(({ box }) => box);
    task.title ||= firstLineOf(blocks, task);
  }
  return { tasks, acceptance };
}
