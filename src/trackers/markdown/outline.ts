// A plan's headings as a tree, and what is numbered in it. Nothing here decides what the tasks are.
import { type Blocks, BOLD_LEVEL, type Heading, type LineRange, type ListItem } from "./blocks.ts";
import { type Counted, countedBy, type Topic, topicOf } from "./vocabulary.ts";

/** A heading, with all that is below it. */
export interface PlanSection extends LineRange {
  heading: Heading;
  parent?: PlanSection;
  /** From its own heading, or else from the nearest one above it that has a topic. */
  about?: { topic: Topic; section: PlanSection };
  numbering?: Numbering;
}

/** `Fase 2: Guardar` has the word `fase`, the number `2` and the rest `: Guardar`. */
interface Numbering {
  word: string;
  number: string;
  rest: string;
}

/** Headings of one level that count with the same word, such as `Fase 1` and `Fase 2`. */
export interface Series extends LineRange {
  counts: Counted;
  members: PlanSection[];
}

export interface NumberedList extends LineRange {
  section?: PlanSection;
  items: ListItem[];
}

export interface Outline {
  sections: PlanSection[];
  /** The innermost section that holds a line. None for what comes before the first heading after the title. */
  sectionAt(line: number): PlanSection | undefined;
  series: Series[];
  lists: NumberedList[];
}

const DIGITS = String.raw`\d+(?:[.-]\d+)*[a-z]{0,3}(?![a-z\d])`;
const HAN_DIGITS = "[一二三四五六七八九十]+";
const SEPARATED = String.raw`(?=[*_]*(?:\s*[:：.、)(（–—-]|\s*$))`;
const NUMBERINGS = [
  // `Phase 2`, `Task Group 2`, `U2.`, `任务2`
  String.raw`(?<word>[\p{L}\p{M}]+(?: [\p{L}\p{M}]+)?)[ -]?#?(?<number>${DIGITS})`,
  // `Phase B:`, `Phase II:`, `阶段二：`
  String.raw`(?<word>\p{L}+?) ?(?<number>(?<= )(?:[A-Z]|[IVX]+)|${HAN_DIGITS})${SEPARATED}`,
  // `第二阶段：`, `2단계:`
  String.raw`第? ?(?<number>\d+|${HAN_DIGITS}) ?(?<word>[\p{sc=Han}\p{sc=Hangul}]{1,2})(?=[\s:：])`,
  // `2.`, `2.1`
  `(?<number>${DIGITS})`,
].map((pattern) => new RegExp(String.raw`^[^\p{L}\p{N}]*${pattern}(?<rest>.*)$`, "su"));

function numberingOf(heading: string): Numbering | undefined {
  for (const pattern of NUMBERINGS) {
    const { word = "", number, rest = "" } = pattern.exec(heading)?.groups ?? {};
    if (number) return { word: word.toLowerCase(), number, rest };
  }
  return undefined;
}

/** The first heading, if it is the only one of level 1. It is about the whole plan, so it is no section. */
function titleIn({ headings }: Blocks): Heading | undefined {
  const [first, ...others] = headings.filter(({ isUnderlined }) => !isUnderlined);
  return first?.level === 1 && others.every(({ level }) => level > 1) ? first : undefined;
}

/** A bold line such as `Checks:` is about the lines right below it, up to the next blank one. */
function endOfLabelled({ lines }: Blocks, label: Heading): number {
  let end = label.end + 1;
  while (lines[end]?.trim() && !/^\s*(?:#|\*\*)/.test(lines[end] ?? "")) end++;
  return end;
}

function readSections(blocks: Blocks): PlanSection[] {
  const title = titleIn(blocks);
  const sections: PlanSection[] = [];
  let open: PlanSection | undefined;
  for (const heading of [...blocks.headings, ...blocks.boldLines].sort((a, b) => a.line - b.line)) {
    const numbering = numberingOf(heading.text);
    const topic = numbering?.word ? undefined : topicOf(heading.text);
    const isLabel = heading.level === BOLD_LEVEL && !numbering;
    if ((heading.isUnderlined && !numbering && !topic) || (isLabel && (!topic || topic === "work"))) continue;
    for (; !isLabel && open && open.heading.level >= heading.level; open = open.parent) open.end = heading.line;
    if (heading === title) continue;
    const end = isLabel ? endOfLabelled(blocks, heading) : blocks.lines.length;
    const section: PlanSection = { line: heading.line, end, heading, parent: open, numbering, about: open?.about };
    if (topic) section.about = { topic, section };
    sections.push(section);
    if (!isLabel) open = section;
  }
  return sections;
}

function findSeries(sections: PlanSection[]): Series[] {
  const all: Series[] = [];
  const latest = new Map<string, { series: Series; numbers: Set<string> }>();
  for (const section of sections) {
    if (!section.numbering) continue;
    const { word, number } = section.numbering;
    const key = `${section.heading.level} ${word}`;
    let found = latest.get(key);
    // Under one heading, a number that comes twice is a slip. Under another, the count has started again.
    const startsAgain = found?.numbers.has(number) && found.series.members.at(-1)?.parent !== section.parent;
    if (!found || startsAgain) {
      found = { series: { line: section.line, end: 0, counts: countedBy(word), members: [] }, numbers: new Set() };
      latest.set(key, found);
      all.push(found.series);
    }
    found.numbers.add(number);
    found.series.members.push(section);
    found.series.end = section.end;
  }
  return all;
}

/** A list goes on past a code block or paragraph that is not indented, for as long as its numbers do. */
function findLists({ items }: Blocks, sectionAt: Outline["sectionAt"]): NumberedList[] {
  const lists: NumberedList[] = [];
  for (const item of items) {
    if (!item.isTopLevel || item.number === undefined) continue;
    const section = sectionAt(item.line);
    const list = lists.at(-1);
    const previous = list?.items.at(-1);
    const goesOn = previous && (previous.end === item.line || (previous.number ?? 0) < item.number);
    if (list && goesOn && list.section === section) {
      list.items.push(item);
      list.end = item.end;
    } else lists.push({ line: item.line, end: item.end, section, items: [item] });
  }
  return lists;
}

export function readOutline(blocks: Blocks): Outline {
  const sections = readSections(blocks);
  const byLine = new Array<PlanSection | undefined>(blocks.lines.length);
  for (const section of sections) byLine.fill(section, section.line, section.end);
  const sectionAt = (line: number): PlanSection | undefined => byLine[line];
  return { sections, sectionAt, series: findSeries(sections), lists: findLists(blocks, sectionAt) };
}
