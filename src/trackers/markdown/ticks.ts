// Edits to a plan's boxes, which change no other byte.
import { createHash } from "node:crypto";
import { lineEnding } from "../../text/bytes.ts";
import { DONE_LINE, wordingOf } from "../wording.ts";
import { CHECKBOX, type ListItem, readBlocks } from "./blocks.ts";
import { findSections } from "./layout.ts";
import { boxesIn, type TaskSection, wordingOfTask } from "./sections.ts";

/** Each line keeps its ending, so joining them gives the text back. */
const splitLines = (text: string): string[] => text.split(/(?<=\n|\r(?!\n))/);
const hasEnding = (line = ""): boolean => /[\r\n]$/.test(line);
const isBlank = (line: string | undefined): boolean => line?.trim() === "";

function setBox(lines: string[], line: number, box: string): void {
  lines[line] = lines[line]?.replace(CHECKBOX, box) ?? "";
}

const isListItem = ({ line, bodyLine }: TaskSection): boolean => bodyLine === line;

/** For a task with no box. An item of a numbered list gains one, and a heading gains a line below it. */
function addTick(lines: string[], task: TaskSection, ending: string): void {
  const { line, bodyLine } = task;
  if (isListItem(task)) {
    lines[line] = lines[line]?.replace(/\d[.)][ \t]+/, "$&[x] ") ?? "";
    return;
  }
  const heading = lines[bodyLine - 1] ?? "";
  const gap = lines[bodyLine]?.trim() ? ending : "";
  lines[bodyLine - 1] = `${heading}${hasEnding(heading) ? "" : ending}${ending}- [x] Done${ending}${gap}`;
}

/** Ticks or unticks each task that `ticks` names by its id. */
export function setTicks(text: string, ticks: Map<string, boolean>): string {
  const blocks = readBlocks(text);
  const lines = splitLines(text);
  for (const task of findSections(blocks).tasks.filter(({ id }) => ticks.has(id))) {
    const isTicked = ticks.get(task.id);
    const boxes = boxesIn(blocks, task);
    for (const { line, box } of boxes)
      if ((box === "ticked") !== isTicked) setBox(lines, line, isTicked ? "[x]" : "[ ]");
    if (isTicked && boxes.length === 0) addTick(lines, task, lineEnding(text));
  }
  return lines.join("");
}

/** What a task or box is known by in another version. `exact` tells apart those whose `loose` is the same. */
interface Known {
  exact: string;
  loose: string;
}

type KnownTask = TaskSection & Known & { boxes: ListItem[] };

interface Version {
  lines: string[];
  tasks: KnownTask[];
  boxes: (ListItem & Known & { task?: KnownTask })[];
}

/** Keeps a long task from being copied into the key of each of its boxes. */
const digest = (text: string): string => createHash("sha256").update(text).digest("base64");

function readVersion(text: string): Version {
  const blocks = readBlocks(text);
  const tasks = findSections(blocks).tasks.map((task) => {
    const whole = `${wordingOf(task.under?.text ?? "")}\n${wordingOfTask(blocks, task)}`;
    return { ...task, boxes: boxesIn(blocks, task), loose: digest(task.title), exact: digest(whole) };
  });
  const owners = new Map(tasks.flatMap((task) => task.boxes.map((box) => [box, task])));
  const boxes = blocks.items
    .filter(({ box }) => box)
    .map((item) => {
      const task = owners.get(item);
      // A task's own box is known by the title alone.
      const wording = item.line === task?.line ? "" : wordingOf(`- [ ] ${item.text}`);
      return { ...item, task, loose: `${task?.loose} ${wording}`, exact: `${task?.exact} ${wording}` };
    });
  return { lines: splitLines(text), tasks, boxes };
}

/** Pairs each of `later` with its counterpart in `earlier`, if it has one. Those that are alike pair up in order. */
function counterparts<T extends Known>(later: T[], earlier: T[]): Map<T, T> {
  const pairs = new Map<T, T>();
  for (const key of ["exact", "loose"] as const) {
    const taken = new Set(pairs.values());
    const free = new Map<string, T[]>();
    for (const it of earlier.filter((it) => !taken.has(it)).reverse()) {
      if (!free.has(it[key])) free.set(it[key], []);
      free.get(it[key])?.push(it);
    }
    for (const it of later) {
      const match = pairs.has(it) ? undefined : free.get(it[key])?.pop();
      if (match) pairs.set(it, match);
    }
  }
  return pairs;
}

/** Undoes `addTick` on a heading. `was` is the heading and the line below it as they were, since the tick hides their spacing. */
function removeDoneLine(lines: string[], line: number, { bodyLine }: TaskSection, was: string[]): void {
  lines[line] = "";
  if (line !== bodyLine + 1 || !isBlank(lines[bodyLine])) return;
  const [heading = "\n", below = ""] = was;
  const isLast = line + 1 === lines.length;
  const hasGapBelow = isBlank(lines[line + 1]);
  if (isLast || hasGapBelow) lines[bodyLine] = "";
  if (hasGapBelow && !isBlank(below)) lines[line + 1] = "";
  if (isLast && !hasEnding(heading)) lines[bodyLine - 1] = lines[bodyLine - 1]?.replace(/[\r\n]+$/, "") ?? "";
}

/** `text` with each box as it is in `earlier`. A box that is new becomes open. Neither text need be a valid plan. */
export function withTicksOf(text: string, earlier: string): string {
  const [now, then] = [readVersion(text), readVersion(earlier)];
  const { lines } = now;
  const earlierBoxes = counterparts(now.boxes, then.boxes);
  const earlierTasks = counterparts(now.tasks, then.tasks);
  for (const item of now.boxes) {
    const { line, box, task } = item;
    const match = earlierBoxes.get(item);
    const was = task && earlierTasks.get(task);
    if (match) setBox(lines, line, CHECKBOX.exec(then.lines[match.line] ?? "")?.[0] ?? "[ ]");
    else if (box !== "ticked") continue;
    else if (line === task?.line && was && isListItem(was)) lines[line] = lines[line]?.replace(/\[x\] ?/i, "") ?? "";
    else if (task && line !== task.line && DONE_LINE.test(lines[line] ?? ""))
      removeDoneLine(lines, line, task, was ? then.lines.slice(was.bodyLine - 1, was.bodyLine + 1) : []);
    else setBox(lines, line, "[ ]");
  }
  for (const [task, was] of earlierTasks) {
    const isAddedTick = ({ line, box }: ListItem): boolean =>
      box === "ticked" && (line === was.line || DONE_LINE.test(then.lines[line] ?? ""));
    if (task.boxes.length === 0 && was.boxes.some(isAddedTick)) addTick(lines, task, lineEnding(text));
  }
  return lines.join("");
}
