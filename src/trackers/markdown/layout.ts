// Finds which lines of a plan are tasks, and which are its acceptance criteria.
import { DONE_LINE } from "../wording.ts";
import { type Blocks, type LineRange, textOf } from "./blocks.ts";
import { chooseTasks, type Fault, isOffTopic, namesWork, type PlanText, type Reading } from "./choice.ts";
import { readOutline } from "./outline.ts";
import { boxesIn, declaredTasks, type TaskSection } from "./sections.ts";
import { ISSUE_HEADING } from "./vocabulary.ts";

export interface Layout extends Reading {
  acceptance?: LineRange;
}

const ACCEPTANCE = /^[^\p{L}]*(?:acceptance(?: criteria)?|success criteria|definition of done)[^\p{L}]*$/iu;
/** `Title ✅`, `~~Title~~` or `Title (done)`. Some authors mean that it is done, and others only decorate. */
const DONE_MARK =
  /(?:[✅✓✔☑]\W{0,4}(?:done|completed?)?|~~|\((?:done|completed?)(?:(?: [-–—]|[,:]| (?=\d))[^()]*)?\))\W{0,4}$/iu;
/** `**Status:** Complete`, which some tools write in place of a box. */
const DONE_STATUS = /^[^\p{L}`]*status[*_]*:[^\p{L}]*(?:done|completed?)\b[^\p{L}]*(?:\(.*)?$/iu;

/**
 * An issue that is pasted under a task brings headings that would end the task. Its text runs up to the next task.
 * After the last task nothing says where it ends, which is a fault.
 */
function takeInPastedText(plan: PlanText, tasks: TaskSection[]): Fault | undefined {
  const isBare = (task: TaskSection): boolean =>
    plan.lines.slice(task.bodyLine, task.end).every((line) => !line.trim() || DONE_LINE.test(line));
  const areAllBare = tasks.length > 1 && tasks.every(isBare);
  const firstGroup = plan.sectionAt(tasks[0]?.line ?? 0)?.parent;
  const areGrouped = firstGroup !== undefined && !namesWork(firstGroup) && firstGroup.heading.level > 1;
  for (const [at, task] of tasks.entries()) {
    const next = tasks[at + 1];
    const after = plan.sectionAt(task.end);
    if (after?.line !== task.end || after.line === next?.line || after.numbering?.word) continue;
    const hasText = textOf(plan, { line: after.heading.end, end: next?.line ?? after.end }) !== "";
    const leavesOnlyTitle = isBare(task) && !areAllBare;
    // Where the plan does not group its tasks, a heading among them is not the start of a group.
    const interrupts = next !== undefined && !areGrouped && !namesWork(after);
    const isPasted = ISSUE_HEADING.test(after.heading.text) || (!isOffTopic(after) && (leavesOnlyTitle || interrupts));
    if (!hasText || !isPasted) continue;
    if (!next) {
      const fix =
        'If it is part of that task, give it more "#" than the task has. If not, move it above the first task.';
      return { line: after.line, message: `this heading ends task ${task.id}. ${fix}` };
    }
    // A heading that is numbered, or has no text of its own, groups the tasks that follow.
    const group = plan.sectionAt(next.line)?.parent;
    const isGroup =
      group &&
      group.line > after.line &&
      (group.numbering?.word || !textOf(plan, { line: group.heading.end, end: next.line }));
    task.end = isGroup ? group.line : next.line;
  }
  return undefined;
}

function findDoneMark(plan: PlanText, tasks: TaskSection[]): Fault | undefined {
  const hasDoneStatus = ({ line, end }: TaskSection): boolean =>
    plan.lines.slice(line, end).some((text, at) => DONE_STATUS.test(text) && !plan.literal.has(line + at));
  const marked = tasks.find(
    (task) => boxesIn(plan, task).length === 0 && (DONE_MARK.test(task.title) || hasDoneStatus(task)),
  );
  const message =
    'this task has no box, and its title or status may mean that it is done. Give it a box, "[x]" or "[ ]".';
  return marked && { line: marked.line, message };
}

function findAcceptance({ headings, lines }: Blocks, tasks: TaskSection[]): LineRange | undefined {
  const inTask = new Array<boolean>(lines.length);
  for (const { line, end } of tasks) inTask.fill(true, line, end);
  const heading = headings.find(({ text, line }) => ACCEPTANCE.test(text) && !inTask[line]);
  if (!heading) return undefined;
  const nextTask = tasks.find(({ line }) => line > heading.line);
  const ends = [
    headings.find(({ line, level }) => line > heading.line && level <= heading.level)?.line,
    nextTask?.under && nextTask.under.line > heading.line ? nextTask.under.line : nextTask?.line,
  ];
  return { line: heading.line, end: Math.min(...ends.map((end) => end ?? lines.length)) };
}

/** Never throws, since a plan with a fault can still have its ticks put back. */
export function findSections(blocks: Blocks): Layout {
  const plan = { ...blocks, ...readOutline(blocks) };
  const declared = declaredTasks(blocks);
  const { tasks, fault }: Reading = declared.length > 0 ? { tasks: declared } : chooseTasks(plan);
  const areHeadings = tasks.some(({ line, bodyLine }) => bodyLine > line);
  const cutOff = areHeadings ? takeInPastedText(plan, tasks) : undefined;
  return { tasks, acceptance: findAcceptance(blocks, tasks), fault: fault ?? cutOff ?? findDoneMark(plan, tasks) };
}
