// A project's model routes are in `models.json` in the state folder, where people may edit them by hand.
import { type Bytes, decode, plain } from "../text/bytes.ts";
import { conflictSides } from "../text/git-conflicts.ts";
import { parseJson } from "../text/json.ts";

/** The text for these routes. Undefined if there are none. */
export function formatRoutes(routes: object): string | undefined {
  const sorted = Object.entries(routes).sort(([a], [b]) => (a < b ? -1 : 1));
  return sorted.length > 0 ? `${JSON.stringify(Object.fromEntries(sorted), null, 2)}\n` : undefined;
}

/** The file's text. Where git left a conflict between routes for different roles, it is the text with all of them. */
export function readRoutes(bytes: Bytes | undefined): string | undefined {
  if (bytes === undefined) return undefined;
  const text = decode(plain(bytes));
  const [ours, theirs] = conflictSides(text)?.map(parseJson) ?? [];
  if (typeof ours !== "object" || typeof theirs !== "object") return text;
  const [one, other] = [formatRoutes({ ...ours, ...theirs }), formatRoutes({ ...theirs, ...ours })];
  return one === other ? one : text;
}

/** The routes of both texts. For a role that both name, or if either is no JSON object, `preferred` counts. */
export function joinRoutes(other: string | undefined, preferred: string | undefined): string | undefined {
  if (other === undefined || preferred === undefined) return preferred ?? other;
  const [first, second] = [parseJson(other), parseJson(preferred)];
  return typeof first === "object" && typeof second === "object" ? formatRoutes({ ...first, ...second }) : preferred;
}

/**
 * A guest's routes belong to the clone, and each work tree gets a copy to edit. `written` is the copy that this work
 * tree was last given, so a `file` that differs from it has been edited by hand.
 */
export function guestRoutes(
  clone: string | undefined,
  written: string | undefined,
  file: string | undefined,
): string | undefined {
  return file === undefined || file === written ? clone : file;
}
