import { keyOf } from "../../state/entry.ts";
import type { InstalledFiles } from "../../state/state.ts";
import { type Bytes, plain } from "../../text/bytes.ts";
import { hasOwnText, markersOf, scan } from "../../text/markers.ts";

/** Whether a file that a guest created, and so hides, holds more than what was installed. */
export function holdsUsersText({ entries, hosts }: InstalledFiles, path: string, bytes: Bytes): boolean {
  const file = entries.get(keyOf({ kind: "file", path }));
  if (file) return !file.adopted && bytes !== "" && (file.binary ? bytes : plain(bytes)) !== file.base;
  if (!hosts.get(path)?.has("created")) return false;
  // Clients add to their settings all the time, so that file is always worth a copy.
  return [...entries.values()].some(
    ({ address, base }) =>
      address.path === path &&
      (address.kind !== "block" || hasOwnText(bytes) || scan(bytes, markersOf(address.name)).block?.body !== base),
  );
}
