import { keyOf } from "../../clients/entry.ts";
import { type InstalledEntry, type InstalledFiles, isUnedited } from "../../state/state.ts";
import { type Bytes, plain } from "../../text/bytes.ts";
import { hasOwnText, markersOf, scan } from "../../text/markers.ts";
import { derivesFrom } from "../plan/likeness.ts";

/** Whether a file still holds a version of this entry, edited or not. */
export function isVersionOf({ address, base }: InstalledEntry, bytes: Bytes): boolean {
  return address.kind === "file" ? derivesFrom(plain(bytes), base.read() ?? "") : /domestique/.test(bytes);
}

/** Whether the user has edited a guest's entries in a file, or added to a file that the guest created. */
export function holdsUsersText({ entries, hosts }: InstalledFiles, path: string, bytes: Bytes): boolean {
  const file = entries.get(keyOf({ kind: "file", path }));
  if (file) return !file.adopted && bytes !== "" && !isUnedited(file, bytes);
  const own = [...entries.values()].filter(({ address }) => address.path === path);
  if (
    own.some(
      ({ address, base }) =>
        address.kind === "block" && scan(bytes, markersOf(address.name)).block?.body !== base.read(),
    )
  )
    return true;
  // Clients add to their settings all the time, so a settings file that we hide is always worth a copy.
  return (
    hosts.get(path)?.has("created") === true &&
    (own.some(({ address }) => address.kind === "json") || hasOwnText(bytes))
  );
}
