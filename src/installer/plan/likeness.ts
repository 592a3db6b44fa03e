// Comparing texts by their lines, where no snapshot says how they are related.

import type { Bytes } from "../../text/bytes.ts";
import { digest } from "../../text/digest.ts";
import type { Snapshot } from "./item.ts";

/** Whether `live` began as a copy of `template`: it still has a third of the template's lines of text. */
export function derivesFrom(live: Bytes, template: Bytes): boolean {
  const present = new Set(live.split("\n"));
  const lines = template.split("\n").filter((line) => /\w/.test(line) && !/^(?:name|model|tools)\b/.test(line));
  return lines.length > 0 && lines.filter((line) => present.has(line)).length * 3 >= lines.length;
}

/** The lines of `text` that none of the `others` has. */
export function linesOnlyIn(text: Bytes, others: Bytes[]): Bytes[] {
  const known = new Set(others.flatMap((other) => other.split("\n")));
  return text.split("\n").filter((line) => !known.has(line));
}

/** The snapshot with one base that can be trusted, where the state has lost it or a merge has left several. */
export function withOneBase(snapshot: Snapshot, live: Bytes, wanted: Bytes | undefined): Snapshot {
  const { lostBase, otherBases, ...rest } = snapshot;
  if (lostBase !== undefined) {
    const base = [live, wanted ?? ""].find((text) => digest(text) === lostBase);
    return base === undefined ? snapshot : { ...rest, base };
  }
  if (!otherBases) return snapshot;
  const bases = [snapshot.base, ...otherBases];
  const deleted = linesOnlyIn(snapshot.base, [live]).filter((line) =>
    otherBases.every((base) => base.split("\n").includes(line)),
  );
  // Git's merge of unedited versions is unedited too.
  if (deleted.length === 0 && linesOnlyIn(live, bases).length === 0) return { ...rest, base: live };
  const distance = (base: Bytes): number => linesOnlyIn(live, [base]).length + linesOnlyIn(base, [live]).length;
  return { ...rest, base: bases.reduce((best, base) => (distance(base) < distance(best) ? base : best)) };
}
