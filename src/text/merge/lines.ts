import diff3 from "diff3";

export interface Sides<T = string> {
  base: T;
  ours: T;
  theirs: T;
}
export type Favour = "ours" | "theirs";
/** Settled text, or the three versions of a conflict. Each is made of whole lines. */
export type Hunk = string | Sides;
export type LineMerger = (sides: Sides) => Hunk[];

/** How the parts of one file merge. */
export interface Mergers {
  mergeLines: LineMerger;
  /** For a Markdown body, and a TOML string that holds a prompt. */
  mergeProse: LineMerger;
}

/** diff3 is quadratic on unrelated or repetitive text. It gets this many looks at a line for one file. */
const MAX_LINE_READS = 2_000_000;
const MAX_LINES = 300_000;

class TooMuchWork extends Error {}

export function mapSides<T, U>(sides: Sides<T>, change: (side: T) => U): Sides<U> {
  return { base: change(sides.base), ours: change(sides.ours), theirs: change(sides.theirs) };
}

export function allPresent<T>(sides: Sides<T | undefined>): sides is Sides<T> {
  return sides.base !== undefined && sides.ours !== undefined && sides.theirs !== undefined;
}

/** The result where at most one side changed, or both did the same. */
export function undisputed<T>({ base, ours, theirs }: Sides<T>): T | undefined {
  if (ours === theirs || base === theirs) return ours;
  return base === ours ? theirs : undefined;
}

function splitLines(text: string): string[] {
  return text.match(/[^\n]*\n|[^\n]+/g) ?? [];
}

/** A merger for all the parts of one file. Once its allowance of work is spent, a disputed part is one conflict. */
export function lineMerger(): LineMerger {
  let reads = 0;
  const metered: ProxyHandler<string[]> = {
    get(lines, key): unknown {
      if (++reads > MAX_LINE_READS) throw new TooMuchWork();
      return lines[key as keyof string[]];
    },
  };
  return (sides) => {
    const settled = undisputed(sides);
    if (settled !== undefined) return [settled];
    const lines = mapSides(sides, splitLines);
    if (lines.base.length + lines.ours.length + lines.theirs.length > MAX_LINES) return [sides];
    const { base, ours, theirs } = mapSides(lines, (side) => new Proxy(side, metered));
    try {
      return diff3(ours, base, theirs).map(({ ok = [], conflict }) =>
        conflict ? { base: conflict.o.join(""), ours: conflict.a.join(""), theirs: conflict.b.join("") } : ok.join(""),
      );
    } catch (error) {
      if (error instanceof TooMuchWork) return [sides];
      throw error;
    }
  };
}

export function isClean(hunks: Hunk[]): hunks is string[] {
  return hunks.every((hunk) => typeof hunk === "string");
}

function withMarkers({ base, ours, theirs }: Sides): string {
  return [
    `<<<<<<< yours (local edits)\n${ours}`,
    `||||||| base (last installed)\n${base}`,
    `=======\n${theirs}`,
    ">>>>>>> upstream (new domestique)\n",
  ].join("");
}

export function joinHunks(hunks: Hunk[], favour?: keyof Sides): string {
  return hunks.map((hunk) => (typeof hunk === "string" ? hunk : favour ? hunk[favour] : withMarkers(hunk))).join("");
}
