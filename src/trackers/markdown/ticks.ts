// Edits to a plan's boxes, which change no other byte.
import { createHash } from "node:crypto";
import { UserError } from "../../platform/errors.ts";
import { lineEnding } from "../../text/bytes.ts";
import { DONE_LINE, wordingOf } from "../wording.ts";
import { CHECKBOX, type ListItem, readBlocks } from "./blocks.ts";
import { findSections, type TaskSection, wordingOfTask } from "./sections.ts";

/** Each line keeps its ending, so joining them gives the text back. */
const splitLines = (text: string): string[] => text.split(/(?<=\n|\r(?!\n))/);
const hasEnding = (line = ""): boolean => /[\r\n]$/.test(line);
const isBlank = (line: string | undefined): boolean => line?.trim() === "";

function setBox(lines: string[], line: number, box: string): void {
  lines[line] = lines[line]?.replace(CHECKBOX, box) ?? "";
}

function addDoneLine(lines: string[], { bodyLine }: TaskSection, ending: string): void {
  const heading = lines[bodyLine - 1] ?? "";
  const gap = lines[bodyLine]?.trim() ? ending : "";
  lines[bodyLine - 1] = `${heading}${hasEnding(heading) ? "" : ending}${ending}- [x] Done${ending}${gap}`;
}

/** Marks a task done. A task with no checkbox gains a ticked one under its heading. */
export function tickTask(text: string, id: string): string {
  const task = findSections(readBlocks(text)).tasks.find((section) => section.id === id);
  if (!task) throw new UserError(`The plan no longer has a task ${id}, so it cannot be ticked.`);
  const lines = splitLines(text);
  for (const { line, box } of task.boxes) if (box === "open") setBox(lines, line, "[x]");
  if (task.boxes.length === 0) addDoneLine(lines, task, lineEnding(text));
  return lines.join("");
}

/** What a task or box is known by in another version. `exact` tells apart those whose `loose` is the same. */
interface Known {
  exact: string;
  loose: string;
}

interface Version {
  lines: string[];
  tasks: (TaskSection & Known)[];
  boxes: (ListItem & Known & { task?: TaskSection & Known })[];
}

/** Keeps a long task from being copied into the key of each of its boxes. */
const digest = (text: string): string => createHash("sha256").update(text).digest("base64");

function readVersion(text: string): Version {
  const blocks = readBlocks(text);
  const tasks = findSections(blocks).tasks.map((task) => {
    const whole = `${wordingOf(task.under?.text ?? "")}\n${wordingOfTask(blocks, task)}`;
    return { ...task, loose: digest(task.title), exact: digest(whole) };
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

/** Undoes `addDoneLine`. `was` is the heading and the line below it as they were, since the tick hides their spacing. */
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
    if (match) setBox(lines, line, CHECKBOX.exec(then.lines[match.line] ?? "")?.[0] ?? "[ ]");
    else if (task && isAddedTick(now, item, task)) {
      const { bodyLine } = earlierTasks.get(task) ?? {};
      removeDoneLine(lines, line, task, bodyLine ? then.lines.slice(bodyLine - 1, bodyLine + 1) : []);
    } else if (box === "ticked") setBox(lines, line, "[ ]");
  }
  for (const [task, was] of earlierTasks) {
    const lostItsTick = task.boxes.length === 0 && was.boxes.some((box) => isAddedTick(then, box, was));
    if (lostItsTick) addDoneLine(lines, task, lineEnding(text));
  }
  return lines.join("");
}

function isAddedTick({ lines }: Version, { line, box }: ListItem, task: TaskSection): boolean {
  return box === "ticked" && line !== task.line && DONE_LINE.test(lines[line] ?? "");
}
