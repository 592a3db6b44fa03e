// What a task asks for, apart from how it is laid out, numbered and ticked. A task is known by this.

const FENCE = /^\s*(`{3,}(?!.*`)|~{3,})/;
/** The line that marks a task done if it has no box of its own. */
export const DONE_LINE = /^\s*[-*+]\s+\[[ xX]\]\s+Done\s*$/;
/** List markers, heading marks and a box, as in `1. [x] ` or `### `. */
const MARKERS = /^\s*(?:(?:[-*+>]|\d+[.)]|#+)(?:\s+|$))*(?:\[[ xX~/!?>-]\](?:\\?\*)?(?:\s+|$))?/;
/** `T012`, `1.2` or `3.`, perhaps in bold. */
const NUMBER = /^[*_`[]*(?:T-?\d+(?:\.\d+)*[a-z]?|\d+(?:\.\d+)+|\d+(?=[.):]))[*_`\]:.)]*(?:\s+|$)/;
/** `Step 2:` or `Paso 2.`, and also `Node 20:`. The groups are the word, and the number that counts up. */
const LABEL = /^[*_]*(\p{L}+) ?(?:\d+\.)*(\d+)[a-z]?[*_]*\s*[:：.)–—-](?!\d)[*_]*/u;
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

/** Tells `Paso 2:` from `Node 20:`, in any language: numbering has a neighbour, such as `Paso 1:`. */
function numberingTest(texts: string[]): (word: string, count: number) => boolean {
  const seen = new Set(texts.map((text) => LABEL.exec(text)?.slice(1).join(" ")));
  return (word, count) => COUNTING_WORD.test(word) || [count - 1, count + 1].some((it) => seen.has(`${word} ${it}`));
}

/** `text` on one line, without its boxes, list markers and numbering. `1. [x] Step 2: Add  it` is `Add it`. */
export function wordingOf(text: string): string {
  const lines = linesOf(text.replaceAll("\u00a0", " "));
  const isNumbering = numberingTest(lines.map(({ line }) => line.replace(MARKERS, "")));
  const words = lines.map(({ line, isCode }) => {
    if (isCode) return line;
    if (DONE_LINE.test(line)) return "";
    const markers = MARKERS.exec(line)?.[0] ?? "";
    const rest = line.slice(markers.length);
    // Elsewhere a leading number is content, as in `- 1.5 seconds at most`.
    const isBoxOrHeading = /[[#]/.test(markers);
    return (isBoxOrHeading ? rest.replace(NUMBER, "") : rest)
      .replace(LABEL, (label, word: string, count: string) => (isNumbering(word, Number(count)) ? "" : label))
      .replace(AFTER, "")
      .replace(ORDER_MARKS, "");
  });
  return words.join(" ").replace(/\s+/g, " ").trim();
}
