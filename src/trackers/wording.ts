// What a task asks for, apart from how it is laid out, numbered and ticked. A task is known by this.

const FENCE = /^\s*(`{3,}(?=[^`]*$)|~{3,})/;
/** The line that marks a task done if it has no box of its own. */
export const DONE_LINE = /^\s*[-*+]\s+\[[ xX]\]\s+Done\s*$/;
/** List markers, heading marks and a box, as in `1. [x] ` or `### `. */
const MARKERS = /^\s*(?:(?:[-*+>]|\d+[.)]|#+)(?:\s+|$))*(?:(?:\*\*)?\[[ xX~/!?>-]\](?:\\?\*|\*\*)?(?:\s+|$))?/;
/** `T012`, `1.2` or `3.`, perhaps in bold. */
const NUMBER = /^[*_`[]*(?:T-?\d+(?:\.\d+)*[a-z]?|\d+(?:\.\d+)+|\d+(?=[.):]))[*_`\]:.)]*(?:\s+|$)/;
/** `Step 2:` or `Paso 2.1)`, and also `Node 20:`. */
const LABEL = /^[*_]*(?<word>\p{L}+) ?(?<number>\d+(?:\.\d+)*)[a-z]?[*_]*\s*(?:[:：.)–—-](?!\d)[*_]*|(?=\())/u;
const COUNTING_WORD = /^(?:step|task|iteration|phase)$/i;
const ID = String.raw`(?:tasks?\s+)?[\`*#]*[a-z]{0,3}-?\d[\w.-]*[\`*]*`;
const IDS = String.raw`${ID}(?:[\s,;&]+(?:and\s+)?${ID})*`;
const AFTER = new RegExp(String.raw`^[*_]*after[*_]*:[*_]*\s*(?:${IDS}|[\w./–—-]+(?:,\s*[\w.-]+)*\s*$)`, "i");
/** `[P]` and `(depends on T012)`, which say when to do a task and not what to do. */
export const ORDER_MARKS = new RegExp(String.raw`\[P\]|\(depends on:? ${IDS}\)`, "gi");

/** Each line, and whether it is inside a code block, where a number or a dash is content. */
function linesOf(text: string): { line: string; isCode: boolean }[] {
  let openFence: string | undefined;
  return text.split(/\r\n?|\n/).map((line) => {
    const fence = FENCE.exec(line)?.[1];
    if (openFence === undefined) openFence = fence;
    else if (fence?.startsWith(openFence)) openFence = undefined;
    return { line, isCode: openFence !== undefined || fence !== undefined };
  });
}

export interface Label {
  /** As written, with its separator. */
  text: string;
  word: string;
  number: string;
}

/**
 * The numbering that starts each of `texts`, in any language. `Paso 2:` is numbering and `Node 20:` is not, since
 * the word `Paso` also comes with the number before, or with 1.
 */
export function labelsOf(texts: string[]): (Label | undefined)[] {
  const labels = texts.map((text): Label | undefined => {
    const match = LABEL.exec(text);
    const { word = "", number = "" } = match?.groups ?? {};
    return match ? { text: match[0], word: word.toLowerCase(), number } : undefined;
  });
  const found = labels.filter((label) => label !== undefined);
  const countOf = ({ number }: Label): number => Number(number.split(".").at(-1));
  const seen = new Set(found.map((label) => `${label.word} ${countOf(label)}`));
  const countsUp = (label: Label): boolean =>
    countOf(label) > 1 && [1, countOf(label) - 1].some((count) => seen.has(`${label.word} ${count}`));
  const words = new Set(found.filter((it) => COUNTING_WORD.test(it.word) || countsUp(it)).map(({ word }) => word));
  return labels.map((label) => (label && words.has(label.word) ? label : undefined));
}

function withoutMarkers(line: string): string {
  const markers = MARKERS.exec(line)?.[0] ?? "";
  const rest = line.slice(markers.length);
  // Elsewhere a leading number is content, as in `- 1.5 seconds at most`.
  const isBoxOrHeading = /[[#]/.test(markers);
  return isBoxOrHeading ? rest.replace(NUMBER, "") : rest;
}

/** `text` on one line, without its boxes, list markers and numbering. `1. [x] Step 2: Add  it` is `Add it`. */
export function wordingOf(text: string): string {
  const lines = linesOf(text.replaceAll("\u00a0", " "));
  const prose = lines.map(({ line, isCode }) => (isCode || DONE_LINE.test(line) ? "" : withoutMarkers(line)));
  const labels = labelsOf(prose);
  const words = lines.map(({ line, isCode }, at) =>
    isCode ? line : prose[at]?.slice(labels[at]?.text.length).replace(AFTER, "").replace(ORDER_MARKS, ""),
  );
  return words.join(" ").replace(/\s+/g, " ").trim();
}
