// The lines of a reply in prose, without the Markdown that models dress them in.

export interface ReplyLine {
  /** Without its bullet, heading mark and emphasis. */
  text: string;
  isItem: boolean;
  isHeading: boolean;
  /** As written. */
  raw: string;
}

const BULLET = /^\s*(?:[-*+•]|\d+[.)])\s+/;
const MAX_LINE = 2000;

/** Code fences and quotations are left out: they hold test output and others' words. A reply that is one fence is read. */
export function replyLines(reply: string): ReplyLine[] {
  const lines = reply.trim().split(/\r\n?|\n/);
  const isFence = (line: string): boolean => /^\s*(?:```|~~~)/.test(line);
  const isOneFence = lines.filter(isFence).length === 2 && isFence(lines[0] ?? "") && isFence(lines.at(-1) ?? "");
  let inFence = false;
  return lines.flatMap((whole) => {
    if (isFence(whole)) inFence = !inFence && !isOneFence;
    if (inFence || isFence(whole) || /^\s*>/.test(whole)) return [];
    const raw = whole.slice(0, MAX_LINE);
    const text = raw
      .replace(BULLET, "")
      .replace(/^[\s#\p{Extended_Pictographic}\p{Variation_Selector}✓✗]+/u, (start) => /\d/.exec(start)?.[0] ?? "")
      .replace(/\*\*|^\*(?=\S)|(?<=^\*[^*]+)\*/g, "")
      .replace(/^(`|__?)([A-Za-z: _-]+?)\1(?![\w.(])/, "$2")
      .trim();
    return [{ text, raw, isItem: BULLET.test(raw), isHeading: /^\s*#+ /.test(raw) }];
  });
}

/** A model may fill in a field that it was meant to leave out: "None noticed.", "N/A", "No decision needed". */
export function saysNothing(text: string): boolean {
  const NOTHING =
    /^\W*(?:(?:none|nothing|n\/?a|nil)(?: (?:else|further|noticed|found|needed|required|identified|noted|spotted|observed|blocking|so far|at (?:all|this time|present)|for now|to (?:report|add|note|decide)|of note))*|no(?: (?:other|further|blocking|open|new|significant))? (?:decisions?|questions?|follow.?ups?|side work|findings?|issues?|problems?|defects?|risks?|concerns?)(?: (?:is|are|was|were|needed|required|found|noticed|identified|to report))*|not (?:needed|applicable|required))\s*(?:[.)_*]*$|[.,;:(–—-](?!.*(?:\?|\b(?:but|except|however)\b)))/i;
  return !/[\p{L}\p{N}]/u.test(text) || NOTHING.test(text);
}

/**
 * What follows a label such as `Findings:`, wherever it occurs: the rest of its line, and the lines below it up to the
 * next of `allLabels`.
 */
export function sectionsOf(lines: ReplyLine[], label: RegExp, allLabels: RegExp): ReplyLine[][] {
  return lines.flatMap((line, index) => {
    const found = label.exec(line.text);
    if (!found) return [];
    let end = index + 1;
    while (end < lines.length && !lines[end]?.isHeading && !allLabels.test(lines[end]?.text ?? "")) end++;
    const rest = line.text
      .slice(found[0].length)
      .replace(/^[\s:`"'–—-]+(?=\s|[A-Za-z]|$)/, (lead) => (/[`"']$/.test(lead) ? lead.slice(-1) : ""));
    return [[{ ...line, text: rest.trim(), isItem: false }, ...lines.slice(index + 1, end)]];
  });
}

/** A section as a list. A line that is no bullet goes on with the item above it. */
export function itemsOf(section: ReplyLine[]): string[] {
  const items: string[] = [];
  let isOpen = false;
  for (const { text, isItem } of section) {
    if (text && (isItem || !isOpen)) items.push(text);
    else if (text) items.push(`${items.pop()} ${text}`);
    isOpen = text !== "";
  }
  return items.filter((item) => !saysNothing(item));
}
