// Settles what `git merge` left in a file when two branches each changed the install.
import { type Bytes, encode, plain } from "../../text/bytes.ts";
import { conflictSides } from "../../text/git-conflicts.ts";
import { mentionsMarker } from "../../text/markers.ts";
import type { Item } from "./item.ts";
import { linesOnlyIn } from "./likeness.ts";

/** Every version of these items that we know to be ours. */
function templatesOf(items: Item[]): Bytes[] {
  return items.flatMap(({ wanted, snapshot }) => [
    ...(wanted && wanted.kind !== "json" ? [encode(wanted.text)] : []),
    ...(snapshot ? [snapshot.base, ...(snapshot.otherBases ?? [])] : []),
  ]);
}

/**
 * One branch's side of a file that has conflict markers, provided that the other side holds nothing of the user's
 * that this one lacks. Planning the file's items then adds what the other branch installed.
 */
export function losslessSide(bytes: Bytes, items: Item[]): Bytes | undefined {
  const sides = conflictSides(bytes) ?? [];
  const templates = templatesOf(items);
  return sides.find((side) =>
    sides.every((other) =>
      linesOnlyIn(plain(other), [plain(side), ...templates]).every((line) => line === "" || mentionsMarker(line)),
    ),
  );
}

/** Whether git's conflict markers are in the file, and are no example that a template gives. */
export function hasGitConflict(bytes: Bytes, items: Item[]): boolean {
  if (!conflictSides(bytes) || items.some(({ snapshot }) => snapshot?.binary || snapshot?.conflict)) return false;
  const outsideFences = bytes.replace(/^(```|~~~).*?^\1/gms, "");
  const isMerge = items.some(({ snapshot }) => snapshot?.otherBases);
  return (isMerge || conflictSides(outsideFences) !== undefined) && !templatesOf(items).some(conflictSides);
}
