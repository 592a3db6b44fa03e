/** A part of a text that breaks a rule. */
export interface Match {
  rule: string;
  start: number;
  end: number;
  /** True for what tests and examples ordinarily make up, such as a password. See fixtures.ts. */
  commonInFixtures?: boolean;
}

/** The matches in the order of the text. Those that overlap become one, named after the first in the list. */
export function mergeOverlaps(matches: Match[]): Match[] {
  const merged: Match[] = [];
  for (const match of matches.toSorted((a, b) => a.start - b.start)) {
    const last = merged.at(-1);
    if (last && match.start < last.end) last.end = Math.max(last.end, match.end);
    else merged.push({ ...match });
  }
  return merged;
}
