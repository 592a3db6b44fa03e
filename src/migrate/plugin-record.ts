// 1.0.0 kept a plugin folder's state as one file, with the SHA-256 of each file that it wrote.
import { createHash } from "node:crypto";
import { keyOf } from "../clients/entry.ts";
import type { ClientId } from "../clients/index.ts";
import { type ClientState, type InstalledEntry, noFiles, StoredText } from "../state/state.ts";
import type { View } from "../state/view.ts";
import { decode, plain } from "../text/bytes.ts";
import { parseJson } from "../text/json.ts";

export const OLD_PLUGIN_RECORD = ".domestique-plugin.json";

/** One client's state, from that file and from its plugin's manifest, whose description lists the packs. */
export function readOldPluginState(
  view: View,
  id: ClientId,
  manifestPath: string,
  isClientsPath: (path: string) => boolean,
): ClientState | undefined {
  const read = (path: string): Record<string, unknown> => Object(parseJson(decode(view.stat(path).bytes ?? "").trim()));
  const digests = Object.entries(read(OLD_PLUGIN_RECORD)).filter(([path]) => isClientsPath(path));
  if (digests.length === 0) return undefined;
  const entries = digests.map(([path, digest]): InstalledEntry => {
    const live = plain(view.stat(path).bytes ?? "");
    // The text of an edited file's original is lost. An empty base makes it count as edited.
    return {
      address: { kind: "file", path },
      base: StoredText.of(createHash("sha256").update(live).digest("hex") === digest ? live : ""),
    };
  });
  const { description, version } = read(manifestPath);
  return {
    ...noFiles(),
    entries: new Map(entries.map((entry) => [keyOf(entry.address), entry])),
    listed: new Set(digests.map(([path]) => path)),
    version: String(version ?? "0"),
    guest: false,
    clients: [id],
    packs: /^The domestique packs: (.+)/.exec(String(description))?.[1]?.split(", ") ?? [],
    packRefs: [],
  };
}
