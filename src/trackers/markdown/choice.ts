// Decides which parts of a plan are its tasks, where no heading says `Task`. `chooseTasks` has the rules, in order.
//
//   ## Phase 1: Store it     numbered headings, with no boxes
//   ## Phase 2: Show it
//   ## Verification
//   - [ ] The tests pass     a box, but under a heading about checks
//
// Here the phases are the tasks. Where two readings are as likely as each other, the result is a fault, not a guess.
import { DONE_LINE, type Label } from "../wording.ts";
import { type Blocks, BOLD_LEVEL, coversLine, type LineRange, type ListItem } from "./blocks.ts";
import type { NumberedList, Outline, PlanSection, Series } from "./outline.ts";
import { boxesIn, itemTasks, numberingOfItems, seriesTasks, TASK_ID, type TaskSection } from "./sections.ts";
import { COUNTED, countedBy } from "./vocabulary.ts";

/** Why a plan cannot be read, and how to put that right. */
export interface Fault {
  line: number;
  message: string;
}

export interface Reading {
  tasks: TaskSection[];
  fault?: Fault;
}

export interface PlanText extends Blocks, Outline {}

const USE_HEADINGS = 'Start each task with a heading such as "### Task 1: Add the flag"';

export const isOffTopic = (section?: PlanSection): boolean => !!section?.about && section.about.topic !== "work";
export const namesWork = (section?: PlanSection): boolean =>
  section?.about?.topic === "work" && section.about.section === section;
/** `Phase 1` and `Tarea 1` do. */
const countsWork = ({ counts }: Series): boolean => counts === "task" || counts === "step";
const rankOf = ({ counts }: Series): number => COUNTED.indexOf(counts);
const refusal = (line: number, message: string): Reading => ({ tasks: [], fault: { line, message } });

function eitherOr(one: LineRange, other: LineRange, fix = USE_HEADINGS): Reading {
  const [first, second] = [Math.min(one.line, other.line), Math.max(one.line, other.line)];
  return refusal(first, `the tasks could start here, or on line ${second + 1}. ${fix}.`);
}

function ancestry(section: PlanSection | undefined): PlanSection[] {
  return section ? [section, ...ancestry(section.parent)] : [];
}

/** The `- [x] Done` lines that we add do not count, so that a tick never changes how a plan is read. */
function hasBoxes(plan: PlanText, range: LineRange): boolean {
  return boxesIn(plan, range).some(({ line }) => !DONE_LINE.test(plan.lines[line] ?? ""));
}

/** Top-level boxes, and the other items of a numbered list that has a box in it. */
function checklistItems(plan: PlanText): ListItem[] {
  const numbered = new Set(plan.lists.filter((list) => hasBoxes(plan, list)).flatMap(({ items }) => items));
  const marksHeadingDone = ({ line }: ListItem): boolean =>
    DONE_LINE.test(plan.lines[line] ?? "") && !!plan.sectionAt(line)?.numbering;
  return plan.items.filter((item) => numbered.has(item) || (item.isTopLevel && item.box && !marksHeadingDone(item)));
}

function headingAbove(plan: PlanText, { line }: ListItem): PlanSection | undefined {
  return ancestry(plan.sectionAt(line)).find(({ heading }) => heading.level < BOLD_LEVEL);
}

/** Where tasks have ids such as `T001`, the boxes under a heading with no such task are a checklist about the plan. */
function itemsWithIds(plan: PlanText, all: ListItem[]): ListItem[] {
  const headings = new Set(all.filter(({ text }) => TASK_ID.test(text)).map((item) => headingAbove(plan, item)));
  return all.filter((item) => headings.has(headingAbove(plan, item)));
}

/** Whether the boxes have one count through the whole plan, as tasks have. Steps start again in each task. */
function areNumberedThrough(plan: PlanText, boxes: ListItem[]): boolean {
  const isStep = (item: ListItem, { word, number }: Label): boolean => {
    const above = headingAbove(plan, item)?.numbering;
    if (!above || countedBy(word) === "task") return false;
    // `1.2` under `Fase 1` is a step of that. A bare `1. Storage` only groups the tasks `1.1` and `1.2`.
    const extendsHeading = above.word !== "" && number.startsWith(`${above.number}.`);
    return extendsHeading || countedBy(word) === "step" || countedBy(above.word) === "task";
  };
  const labels = numberingOfItems(boxes);
  const numbers = boxes.flatMap((item, at) => (labels[at] && !isStep(item, labels[at]) ? [labels[at].number] : []));
  return numbers.length * 2 > boxes.length && !numbers.includes(numbers[0] ?? "", 1);
}

function mayBeTasks(plan: PlanText, { members, counts }: Series): boolean {
  const [first] = members;
  if (!first || counts === "aside" || isOffTopic(first.parent)) return false;
  // Bold lines number all sorts of things, so it takes boxes to make them tasks.
  if (first.heading.level === BOLD_LEVEL && !members.every((member) => hasBoxes(plan, member))) return false;
  return members.length > 1 || counts === "task";
}

/** `1. Overview` and `2. Design` number a document's sections. It takes a word, or a heading such as `Steps`, to be more. */
function isOnlySections({ counts, members }: Series): boolean {
  return counts === "unnamed" && !members.some(({ parent }) => namesWork(parent));
}

/** The less that its word says, the more of its headings must have boxes. */
function hasSteps(plan: PlanText, series: Series): boolean {
  const share = series.members.filter((member) => hasBoxes(plan, member)).length / series.members.length;
  if (countsWork(series)) return share > 0;
  return isOnlySections(series) ? share === 1 : share > 0.5;
}

function isRepeatedInPart(series: Series, later: Series): boolean {
  const wordOf = ({ members }: Series): string | undefined => members[0]?.numbering?.word;
  return series.end <= later.line && wordOf(series) === wordOf(later) && series.members.length > later.members.length;
}

/** The series with the best word, unless another is as good. One that lies inside it is only its steps. */
function readSeries(plan: PlanText, candidates: Series[]): Reading {
  const [best, ...others] = [...candidates].sort((a, b) => rankOf(b) - rankOf(a)) as [Series, ...Series[]];
  const members = new Set(best.members);
  const isInside = (other: Series): boolean => ancestry(other.members[0]).some((section) => members.has(section));
  // `Step 1` and `Step 2` under `Feature 1` would leave `Feature 2` out.
  const isLeftOut = (other: Series): boolean =>
    other.counts !== "unnamed" && other.members.some(({ line, end }) => line < best.line && best.end <= end);
  const rival = others.find((other) => (rankOf(other) === rankOf(best) && !isInside(other)) || isLeftOut(other));
  return rival ? eitherOr(best, rival) : { tasks: seriesTasks(plan, best) };
}

/** The boxes under a heading such as `Tasks`. One that also holds numbered headings may mean those. */
function boxesNamedAsWork(plan: PlanText, boxes: ListItem[], series: Series[]): ListItem[] {
  const holders = new Set(series.flatMap((it) => (isOnlySections(it) ? [] : ancestry(it.members[0]))));
  return boxes.filter(({ line }) => {
    const { topic, section } = plan.sectionAt(line)?.about ?? {};
    return topic === "work" && section && !holders.has(section) && !section.parent?.numbering?.word;
  });
}

/** With no boxes to go by, it takes a word for work, or there being nothing else that is numbered. */
function readWithoutBoxes(plan: PlanText, series: Series[], lists: NumberedList[]): Reading {
  const counted = series.filter((it) => !isOnlySections(it));
  if (counted.some(countsWork)) return readSeries(plan, counted);

  const [headed] = counted;
  const isAllThereIs = ({ section }: NumberedList): boolean => !section && plan.sections.length === 0;
  const isNamed = ({ section }: NumberedList): boolean =>
    namesWork(section) && (!section?.parent || namesWork(section.parent));
  const [list, otherList] = lists.filter((it) => isAllThereIs(it) || isNamed(it));
  if (list) {
    const rival = otherList ?? headed;
    return rival ? eitherOr(list, rival) : { tasks: itemTasks(plan, plan, list.items) };
  }
  if (headed) {
    // Under a heading for work, what is numbered before is background, and only what follows may be more work.
    const isBefore = (it: Series): boolean => it.end <= headed.line && !namesWork(headed.members[0]?.parent);
    const rival = series.find((it) => it.line >= headed.end || isBefore(it));
    return rival ? eitherOr(headed, rival) : readSeries(plan, counted);
  }

  const numbered = series[0] ?? lists[0];
  if (numbered) return refusal(numbered.line, `what is numbered here may or may not be the tasks. ${USE_HEADINGS}.`);
  const box = plan.items.find(({ box }) => box);
  if (box) return refusal(box.line, `this plan has no task: this box is a check, a note or a part. ${USE_HEADINGS}.`);
  return refusal(0, `this plan has no task. ${USE_HEADINGS}, or with "- [ ]".`);
}

export function chooseTasks(plan: PlanText): Reading {
  const all = checklistItems(plan);
  const boxes = all.filter(({ line }) => !isOffTopic(plan.sectionAt(line)));
  const series = plan.series.filter((it) => mayBeTasks(plan, it));
  const lists = plan.lists.filter((it) => it.items.length > 1 && !isOffTopic(it.section) && !hasBoxes(plan, it));
  const asTasks = (items: ListItem[]): Reading => ({ tasks: itemTasks(plan, plan, items) });

  // 1. Boxes with ids or numbers of their own. `4.1` under `4. Verification` is then a task like the rest.
  if (boxes.some(({ text }) => TASK_ID.test(text))) return asTasks(itemsWithIds(plan, all));
  if (areNumberedThrough(plan, boxes)) {
    const isInCount = ({ line, text }: ListItem): boolean =>
      plan.sectionAt(line)?.about?.topic === "checks" && /^\d+\.\d/.test(text);
    return asTasks(all.filter((item) => !isOffTopic(plan.sectionAt(item.line)) || isInCount(item)));
  }

  // 2. Numbered headings, whose boxes are their steps.
  const stepped = series.filter((it) => hasSteps(plan, it));
  const namedBoxes = boxesNamedAsWork(plan, boxes, series);
  const phases = series.find(countsWork);
  const [first] = stepped;
  if (first) {
    // Where only a second, shorter count of the phases has boxes, they may be the checks of the first.
    const repeated = series.find((it) => countsWork(it) && !stepped.includes(it) && isRepeatedInPart(it, first));
    if (repeated) return eitherOr(repeated, first);
    const namedElsewhere = [...namedBoxes, ...(phases ? [phases] : [])].find(({ line }) => !coversLine(first, line));
    return namedElsewhere && !stepped.some(countsWork) ? eitherOr(first, namedElsewhere) : readSeries(plan, stepped);
  }

  // 3. Boxes under a heading such as `Tasks`.
  if (namedBoxes.length > 0) return asTasks(boxes);

  // 4. Numbered headings or a numbered list, if the only boxes are a checklist for them.
  const [firstBox] = boxes;
  const headingCount = new Set(boxes.map((item) => headingAbove(plan, item))).size;
  if (!firstBox || (phases && phases.end <= firstBox.line && headingCount === 1))
    return readWithoutBoxes(plan, series, lists);

  // 5. Any other boxes, unless they are few enough lists to be the checks of some work above them.
  const described = plan.sections.filter((it) => namesWork(it) && it.end <= firstBox.line);
  const above = [...series, ...lists, ...described].find(({ line }) => line < firstBox.line);
  const rival = phases ?? (headingCount <= 2 ? above : undefined);
  const fix = `${USE_HEADINGS}, or put a heading "Tasks" above the boxes if they are the tasks`;
  return rival ? eitherOr(rival, firstBox, fix) : asTasks(boxes);
}
