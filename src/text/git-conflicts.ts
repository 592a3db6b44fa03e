// The conflict markers that `git merge` leaves in a file.

/** With `merge.conflictStyle=diff3` there is a third part, the common ancestor's. */
const HUNK =
  /^<{7}(?: .*)?\r?\n((?:.*\r?\n)*?)(?:\|{7}(?: .*)?\r?\n(?:.*\r?\n)*?)?={7}\r?\n((?:.*\r?\n)*?)>{7}(?: .*)?(?:\r?\n|$)/gm;

/** The text with each conflict settled for one branch, then for the other. Undefined if it has no conflict. */
export function conflictSides(text: string): [string, string] | undefined {
  if (!text.includes("<<<<<<<") || !text.includes("\n>>>>>>>")) return undefined;
  const sides: [string, string] = [text.replace(HUNK, "$1"), text.replace(HUNK, "$2")];
  return sides[0] === text ? undefined : sides;
}
