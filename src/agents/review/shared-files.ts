// Files that hold both the user's text and ours. A reviewer reads the user's part.
import { CLIENT_IDS, MODES } from "../../clients/client.ts";
import { CLIENTS } from "../../clients/index.ts";
import { BLOCK_NAMES, type BlockName, isInstructionFile, keyOf } from "../../state/entry.ts";
import { stateFolder } from "../../state/state.ts";
import { type Bytes, plain } from "../../text/bytes.ts";
import { isObject, isOurHandler, isRuleEntry, readRecord } from "../../text/json-edit/record.ts";
import { markersOf, scan, withoutBlocks } from "../../text/markers.ts";
import { versionsOf } from "./content.ts";

/** These say nothing of the orchestration, and the import keeps the host's own instructions loaded. */
const SHOWN_BLOCKS: BlockName[] = ["facts", "import"];

const SETTINGS = CLIENT_IDS.flatMap((id) =>
  MODES.map((mode) => CLIENTS[id].settingsPath(mode)).map((path) => ({
    path,
    record: `${stateFolder(id)}/base/${keyOf({ kind: "json", path })}`,
  })),
);

export interface SharedFile {
  /** Its two versions, as a reviewer reads them. */
  shown: [before: Bytes, now: Bytes];
  /** Whether the user's own part changed. */
  edited: boolean;
}

/** Broken markers leave a block's extent open, so all that it could cover goes. */
function withoutBrokenBlock(text: Bytes, name: BlockName): Bytes {
  const { begin, end } = markersOf(name);
  if (!scan(text, markersOf(name)).problem) return text;
  const [first, last] = [text.indexOf(begin), text.lastIndexOf(end)];
  return text.slice(0, Math.max(first, 0)) + (last > first ? text.slice(last + end.length) : "");
}

/** An instruction file without our blocks, but for the text of those that are `kept`. */
export function outsidersText(host: Bytes, kept: BlockName[] = SHOWN_BLOCKS): Bytes {
  const hidden = BLOCK_NAMES.filter((name) => !kept.includes(name));
  return plain(hidden.reduce(withoutBrokenBlock, withoutBlocks(host, hidden)))
    .replace(/^<!-- (?:BEGIN|END) domestique (?:facts|import).*\n/gim, "")
    .replace(/^\n+|(?<=\n)\n+$/g, "");
}

/** A client's settings without our hooks, our allow rules, and the containers that only held them. */
function outsidersSettings(text: Bytes, ourRules: unknown[]): Bytes {
  const withoutOurs = (key: string, value: unknown): unknown => {
    if (Array.isArray(value)) {
      const kept = value.filter((item) => key !== "allow" || !ourRules.includes(item));
      return kept.length > 0 ? kept : undefined;
    }
    const isHollow = isObject(value) && Object.keys(value).every((name) => name === "matcher");
    return isHollow || isOurHandler(value) ? undefined : value;
  };
  try {
    return plain(JSON.stringify(JSON.parse(plain(text) || "{}", withoutOurs), null, 2) ?? "");
  } catch {
    // The broken syntax is for the reviewer to see.
    return plain(text).replace(/"[^\n]*domestique hook.*/g, '"..."');
  }
}

/** Undefined for a file of any other kind. */
export function sharedFile(top: string, base: string, path: string): SharedFile | undefined {
  if (isInstructionFile(path)) {
    const [before, now] = versionsOf(top, base, path);
    const edited = outsidersText(before, []) !== outsidersText(now, []);
    return { shown: [outsidersText(before), outsidersText(now)], edited };
  }
  const settings = SETTINGS.find((known) => `/${path}`.endsWith(`/${known.path}`));
  if (!settings) return undefined;
  const records = versionsOf(top, base, path.slice(0, -settings.path.length) + settings.record);
  const rules = records.flatMap((text) => readRecord(text).entries.filter(isRuleEntry)).map(({ value }) => value);
  const [before = "", now = ""] = versionsOf(top, base, path).map((text) => outsidersSettings(text, rules));
  return { shown: [before, now], edited: before !== now };
}
