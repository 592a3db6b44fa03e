import { basename } from "node:path";
import { Exit, UserError } from "../../platform/errors.ts";
import { findCycle } from "../cycles.ts";
import type { PlanState, TrackedTask } from "../tracker.ts";
import { DONE_LINE } from "../wording.ts";
import { type Blocks, CHECKBOX, itemsIn, type LineRange, readBlocks, textOf } from "./blocks.ts";
import { findSections } from "./layout.ts";
import { orderTasks } from "./order.ts";
import { PLAN_EXTENSION } from "./paths.ts";
import { boxesIn, type TaskSection, wordingOfTask } from "./sections.ts";

const MAX_TASKS = 2000;
/** `After: 1, 3`, `**Files:** src/a.ts` or `- after: none`. */
const FIELD = /^\s*(?:[-*+]\s+)?([*_]{0,2})(after|files|forbidden)(?::\1|\1:)(.*)$/i;
const NOTHING = /^(?:none|nothing|n\/a|[-–—])?\.?$/i;
const DEPENDS_ON = /\(depends on:? ([^()]*)\)/i;
/** An open box that starts a line, a heading or a cell of a table. */
const OPEN_BOX = /^[\s>#*+\d.)-]*(?:\[[ ~/!?>-]?\](?:\\?\*)?(?![(:[])|☐)|(?<=\| ?)(?:\[ \]|☐)/;

type Fail = (line: number, message: string) => never;

interface Field {
  line: number;
  value: string;
  isBold: boolean;
}

type Body = Pick<TaskSection, "bodyLine" | "end">;

function fieldsOf({ lines, literal }: Blocks, { bodyLine, end }: Body, name: string): Field[] {
  return lines.slice(bodyLine, end).flatMap((text, offset) => {
    const [, bold, label, value = ""] = FIELD.exec(text) ?? [];
    const line = bodyLine + offset;
    return label?.toLowerCase() === name && !literal.has(line) ? [{ line, value: value.trim(), isBold: !!bold }] : [];
  });
}

/**
 * Only a plain label with bare paths is a limit. Other tools write `**Files:**` or `- Modify: a.ts` to point the
 * worker somewhere, and leave out files that the task needs, such as its tests.
 */
function pathsOf(blocks: Blocks, task: Body, name: string): string[] {
  return fieldsOf(blocks, task, name).flatMap(({ line, value, isBold }) => {
    const entries = value ? (value.match(/(?:`[^`]*`|\{[^{}]*\}|\([^()]*\)|[^,])+/g) ?? []) : listBelow(blocks, line);
    const paths = entries
      .flatMap((entry) => wordsOf(entry.replace(/\s\([^()]*\)\s*$/, "")))
      .filter((it) => !NOTHING.test(it));
    if (isBold || !paths.every((path) => /^(?:`[^`]+`|[^`:\s]+)$/.test(path))) return [];
    // A formatter escapes the stars and underscores of a path that is not in backticks.
    return paths.map((path) => /^`(.*)`$/.exec(path)?.[1] ?? path.replace(/\\([*_])/g, "$1"));
  });
}

/** The `Files:` and `Forbidden:` lines of a text that is one task, such as an issue. */
export function limitsIn(text: string): Pick<TrackedTask, "files" | "forbidden"> {
  const blocks = readBlocks(text);
  const body = { bodyLine: 0, end: blocks.lines.length };
  return { files: pathsOf(blocks, body, "files"), forbidden: pathsOf(blocks, body, "forbidden") };
}

/** `a.ts and b.ts.` has two paths. Only backticks keep a space in one, and prose stays whole. */
function wordsOf(entry: string): string[] {
  const words = (entry.match(/`[^`]*`|\S+/g) ?? []).filter((word) => !["and", "."].includes(word));
  const isList = words.length === 1 || words.every((word) => /[`/*]|\.\w/.test(word));
  return isList ? words.map((word) => word.replace(/(?<=\w)[.;]$/, "")) : [entry];
}

function listBelow(blocks: Blocks, line: number): string[] {
  const entries: string[] = [];
  let next = blocks.lines[line + 1]?.trim() ? line + 1 : line + 2;
  for (const item of itemsIn(blocks, { line: next, end: blocks.lines.length })) {
    if (item.line !== next || item.box) break;
    entries.push(item.text.split("\n")[0] ?? "");
    next++;
  }
  return entries;
}

/** Finds a task by its id as people type it: `t1` is `T001`. */
function idKey(id: string): string {
  return id.toLowerCase().replace(/(?<!\d)0+(?=\d)/g, "");
}

function statedOrder(fields: Field[], ids: Map<string, string>, fail: Fail): string[] | undefined {
  const stated = fields.flatMap(({ line, value }) => {
    const list = value.replace(/\([^()]*\)|(?<![\w.-])(?:tasks?|and)\s|[`*#&]|\.$/gi, " ").trim();
    if (value && NOTHING.test(list)) return [[]];
    const words = list.split(/[\s,;]+/).filter(Boolean);
    // `After:` also labels the second half of a before-and-after example.
    const startsWithId = ids.has(idKey(words[0] ?? "")) || /^[a-z]{0,3}-?\d[\w.-]*$/i.test(words[0] ?? "");
    if (!startsWithId && !/^[\w.-]+(?:,\s*[\w.-]+)*$/.test(value)) return [];
    const unknown = (word: string): never =>
      fail(
        line,
        `"After:" names ${word}, and no task has that id. List ids, as in "After: 1, 3", or write "After: none".`,
      );
    return [words.map((word) => ids.get(idKey(word)) ?? ids.get(idKey(`T${word}`)) ?? unknown(word))];
  });
  return stated.length > 0 ? [...new Set(stated.flat())] : undefined;
}

function summaryOf(blocks: Blocks, section: TaskSection): string {
  const { lines, literal } = blocks;
  const listStart = itemsIn(blocks, section)[0]?.line ?? section.end;
  let end = section.bodyLine;
  while (end < listStart && !literal.has(end) && !/^(?:#|\*\*Step|---)/.test(lines[end] ?? "")) end++;
  return lines
    .slice(section.bodyLine, end)
    .filter((line) => !FIELD.test(line))
    .join("\n")
    .trim();
}

function acceptanceOf(blocks: Blocks, section: LineRange | undefined): string[] {
  if (!section) return [];
  const range = { line: section.line + 1, end: section.end };
  const starts = itemsIn(blocks, range).flatMap(({ isTopLevel, line }) => (isTopLevel ? [line] : []));
  // A heading such as `### Automated` only groups the criteria.
  const subheadings = blocks.headings.filter(({ isUnderlined }) => !isUnderlined);
  const lines = linesOutside(blocks, subheadings);
  return [range.line, ...starts]
    .map((line, index) =>
      lines
        .slice(line, starts[index] ?? range.end)
        .join("\n")
        .trim(),
    )
    .map((text) =>
      text
        .replace(/^(?:[-*+]|\d+[.)])\s+(?:\[.\]\s+)?/, "")
        .replace(/(?:^|\n) *[-=]{3,}$/, "")
        .trim(),
    )
    .filter(Boolean);
}

/** Headings such as `## Tasks`, which have nothing but tasks below them. */
function taskListHeadings({ headings, lines }: Blocks, sections: TaskSection[]): LineRange[] {
  const starts = new Set(sections.map(({ line }) => line));
  return headings.filter(({ end }) => starts.has(lines[end]?.trim() ? end : end + 1));
}

/** The plan's lines, with a hole for each that is in one of `ranges`. */
function linesOutside({ lines }: Blocks, ranges: LineRange[]): (string | undefined)[] {
  const kept: (string | undefined)[] = [...lines];
  for (const { line, end } of ranges) kept.fill(undefined, line, end);
  return kept;
}

function textOutside(blocks: Blocks, ranges: LineRange[]): string {
  return linesOutside(blocks, ranges)
    .filter((line) => line !== undefined)
    .join("\n")
    .replace(/\n{3,}/g, "\n\n")
    .trim();
}

/** A task is done when its boxes are ticked. An optional box that is left open beside those was skipped. */
function isTicked(blocks: Blocks, task: TaskSection): boolean {
  const states = new Set(boxesIn(blocks, task).map(({ box }) => box));
  return states.has("ticked") && !states.has("open");
}

/** Reads the lines themselves, so as to find the boxes that Markdown does not see, such as `-[ ]` or one in a table. */
function openBoxesOutside(blocks: Blocks, ranges: LineRange[]): PlanState["passedOver"] {
  return linesOutside(blocks, ranges).flatMap((line, at) => {
    const isBox = line !== undefined && !blocks.fenced.has(at) && OPEN_BOX.test(line.replace(/`[^`]*`/g, "code"));
    return isBox ? [{ line: at + 1, text: line.replace(OPEN_BOX, "").trim() }] : [];
  });
}

function indexIds(sections: TaskSection[], fail: Fail): Map<string, string> {
  const ids = new Map<string, string>();
  for (const { id, line } of sections) {
    if (ids.has(idKey(id))) {
      const first = sections.find((other) => idKey(other.id) === idKey(id))?.line ?? 0;
      fail(line, `the id ${id} is already taken by the task on line ${first + 1}. Give one of them another.`);
    }
    ids.set(idKey(id), id);
  }
  return ids;
}

/** Reads a plan. `path` names it in errors, and is its title if it has no heading. */
export function parsePlan(text: string, path: string): PlanState {
  const fail: Fail = (line, message) => {
    throw new UserError(`${path}:${line + 1}: ${message}`, Exit.usage);
  };
  const blocks = readBlocks(text);
  const swallowed = blocks.lines.slice(blocks.unclosed ?? blocks.lines.length);
  if (swallowed.some((line) => /^(?:#+ .{0,4}task\s|##\D*\d|[-*+] \[ \])/i.test(line)))
    fail(
      blocks.unclosed ?? 0,
      "this code block or comment is never closed, and so hides the tasks below it. Close it.",
    );
  const { tasks: sections, acceptance, fault } = findSections(blocks);
  if (fault) fail(fault.line, fault.message);
  const excess = sections[MAX_TASKS];
  if (excess) fail(excess.line, `a plan can have at most ${MAX_TASKS} tasks. Split this one.`);

  const ids = indexIds(sections, fail);
  const read = sections.map((section) => {
    const fields = fieldsOf(blocks, section, "after");
    const mentions = DEPENDS_ON.exec(section.numberedTitle)?.[1]?.match(/\bT\d+\w*/g) ?? [];
    return {
      ...section,
      isDone: isTicked(blocks, section),
      stated: statedOrder(fields, ids, fail),
      statedOn: fields[0]?.line,
      mentioned: mentions.flatMap((id) => ids.get(idKey(id)) ?? []),
    };
  });
  const after = orderTasks(read);
  const cycle = findCycle(after);
  if (cycle) {
    const members = read.filter(({ id }) => cycle.includes(id));
    const line = members.find(({ stated }) => stated)?.statedOn ?? members[0]?.line ?? 0;
    const hint = members.some(({ stated }) => !stated) ? ' A task with no "After:" line waits for those above it.' : "";
    fail(line, `the tasks wait for each other in a cycle: ${cycle.join(" after ")}.${hint} Change an "After:" line.`);
  }

  const heading = blocks.headings.find(({ level, line }) => level === 1 && line < (sections[0]?.line ?? 0));
  const tasks = read.map((section): TrackedTask => {
    const { id, title, numberedTitle, bodyLine, end, under, isDone } = section;
    const body = textOf(blocks, { line: bodyLine, end }).replace(/\n\n-{3,}$/, "");
    return {
      id,
      title,
      numberedTitle,
      body: under && under !== heading ? `${body}\n\nIn the plan, this is under "${under.text}".` : body,
      summary: summaryOf(blocks, section),
      wording: wordingOfTask(blocks, section),
      definition: body
        .replace(/^- \[x\] Done$/m, "")
        .replace(new RegExp(CHECKBOX, "g"), "[ ]")
        .trim(),
      files: pathsOf(blocks, section, "files"),
      forbidden: pathsOf(blocks, section, "forbidden"),
      after: after.get(id) ?? [],
      buildsOn: section.stated ?? section.mentioned,
      status: isDone ? "done" : "open",
      assignee: "",
      isForOthers: false,
      kind: "task",
    };
  });
  const open = new Set(tasks.filter(({ status }) => status === "open").map(({ id }) => id));
  // Ticks on some of a task's boxes say nothing of the others. A `Done` line is about the whole task.
  const covered = read.filter(
    (task) => !task.isDone || boxesIn(blocks, task).some(({ line }) => DONE_LINE.test(blocks.lines[line] ?? "")),
  );
  return {
    title: heading?.text ?? basename(path).replace(PLAN_EXTENSION, ""),
    context: textOutside(blocks, [
      ...sections,
      ...taskListHeadings(blocks, sections),
      ...[heading ?? [], acceptance ?? []].flat(),
    ]),
    acceptance: acceptanceOf(blocks, acceptance),
    tasks,
    passedOver: openBoxesOutside(blocks, [...covered, ...(acceptance ? [acceptance] : [])]),
    ready: tasks.filter((task) => open.has(task.id) && !task.after.some((id) => open.has(id))),
  };
}
