import type { JsonFileEntry } from "../../state/entry.ts";
import { decode, encode, isUtf8 } from "../../text/bytes.ts";
import type { Draft } from "./draft.ts";
import { type Item, type Outcome, refused } from "./item.ts";

export async function planJson(draft: Draft, item: Item<JsonFileEntry>): Promise<Outcome> {
  const { path } = item.address;
  const before = draft.read(path);
  if (before !== undefined && !isUtf8(before)) return refused(item, "not UTF-8; save it as UTF-8");
  const { editEntries } = await import("../../text/json-edit/entries.ts");
  try {
    const live = before === undefined ? undefined : decode(before);
    const { text, record } = await editEntries(
      live,
      item.snapshot && decode(item.snapshot.base),
      item.wanted?.entries ?? [],
    );
    const snapshot = record === undefined ? undefined : { base: encode(record) };
    const note = "our entries";
    if (text === live) return item.wanted ? { action: "skipped", standing: "current", note, snapshot } : {};
    // Deleting the file behind a link would leave the link dangling.
    const emptied = draft.view.look(path).isLink ? "{}\n" : undefined;
    draft.write(path, text === undefined ? emptied : encode(text));
    if (!item.wanted) return { action: "removed", standing: "outdated", note: text === undefined ? undefined : note };
    if (live === undefined) return { action: "created", standing: "missing", snapshot };
    return { action: "updated", standing: "outdated", note, snapshot };
  } catch (error) {
    if (error instanceof SyntaxError)
      return refused(item, `${error.message}; the client ignores such a file, so correct it`);
    throw error;
  }
}
