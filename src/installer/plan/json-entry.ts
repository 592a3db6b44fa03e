// Plans our entries in a JSON file.
import type { JsonFileEntry } from "../../clients/entry.ts";
import { type Bytes, decode, encode, isUtf8 } from "../../text/bytes.ts";
import { conflictSides } from "../../text/git-conflicts.ts";
import type { Draft } from "./draft.ts";
import { type Item, type ItemOutcome, refused } from "./item.ts";

const editor = (): Promise<typeof import("../../text/json-edit/entries.ts")> =>
  import("../../text/json-edit/entries.ts");

export async function holdsOnlyOurEntries(bytes: Bytes, { entries }: JsonFileEntry): Promise<boolean> {
  return (await editor()).usersPart(decode(bytes), [JSON.stringify({ entries })]) === "{}";
}

/** One side of a file with git's conflict markers, if the sides differ in our entries alone. */
async function settled(text: string, records: string[]): Promise<string> {
  const sides = conflictSides(text);
  if (!sides) return text;
  const { usersPart } = await editor();
  const [ours, theirs] = sides.map((side) => usersPart(side, records));
  if (ours !== undefined && ours === theirs) return sides[0];
  throw new SyntaxError("it has git's conflict markers around your own settings");
}

export async function planJson(draft: Draft, item: Item<JsonFileEntry>): Promise<ItemOutcome> {
  const { path } = item.address;
  const before = draft.read(path);
  if (before !== undefined && !isUtf8(before)) return refused(item, "not UTF-8; save it as UTF-8");
  const isRecordLost = item.isStateless || item.snapshot?.lostBase !== undefined;
  const records =
    item.snapshot && !item.snapshot.lostBase
      ? [item.snapshot.base, ...(item.snapshot.otherBases ?? [])].map(decode)
      : [];
  try {
    const live = before === undefined ? undefined : decode(before);
    const { text, record, leftOut } = (await editor()).editEntries(
      live === undefined ? undefined : await settled(live, records),
      records,
      item.wanted?.entries ?? [],
      { restoresRemoved: item.force, claimsPresent: isRecordLost },
    );
    const snapshot = record === undefined ? undefined : { base: encode(record) };
    const note = "our entries";
    if (text === live && !item.wanted) return {};
    if (text === live && leftOut > 0)
      return {
        action: "skipped",
        reason: "edited",
        standing: "edited",
        note: `${leftOut} of ${note} removed by you`,
        snapshot,
      };
    if (text === live) return { action: "skipped", standing: "current", note, snapshot };
    // Deleting the file behind a link would leave the link dangling.
    const emptied = draft.view.stat(path).isLink ? "{}\n" : undefined;
    draft.write(path, text === undefined ? emptied : encode(text), { userText: live !== undefined });
    if (!item.wanted) return { action: "removed", standing: "outdated", note: text === undefined ? undefined : note };
    if (live === undefined) return { action: "created", standing: "missing", snapshot };
    return { action: "updated", standing: "outdated", note, snapshot };
  } catch (error) {
    if (error instanceof SyntaxError)
      return refused(item, `${error.message}; the client ignores such a file, so correct it`);
    throw error;
  }
}
