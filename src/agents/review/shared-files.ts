// Files that hold both the user's text and ours. A reviewer reads the user's part.
import { MODES } from "../../clients/client.ts";
import { isInstructionFile } from "../../clients/entry.ts";
import { CLIENT_IDS, CLIENTS } from "../../clients/index.ts";
import { stateFolder } from "../../state/folders.ts";
import { readStored } from "../../state/stored.ts";
import { type Bytes, plain } from "../../text/bytes.ts";
import { isObject, isOurHandler, isRuleEntry, readRecord } from "../../text/json-edit/record.ts";
import { BLOCK_NAMES, type BlockName, markersOf, scan, withoutBlocks } from "../../text/markers.ts";
import { type Comparison, contentOf, olderContentOf } from "./compared.ts";

/** These say nothing of the orchestration, and the import keeps the host's own instructions loaded. */
const SHOWN_BLOCKS: BlockName[] = ["facts", "import"];

const SETTINGS = CLIENT_IDS.flatMap((id) => MODES.map((mode) => ({ id, path: CLIENTS[id].settingsPath(mode) })));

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
function outsidersSettings(text: Bytes, rules: unknown[]): Bytes {
  const withoutOurs = (key: string, value: unknown): unknown => {
    if (Array.isArray(value)) {
      const kept = value.filter((item) => key !== "allow" || !rules.includes(item));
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

/** The allow rules that the install at `root` has put in a settings file, on either side of the change. */
function ourRules(comparison: Comparison, root: string, { id, path }: (typeof SETTINGS)[number]): unknown[] {
  return [olderContentOf, contentOf].flatMap((read) => {
    const stored = readStored((name) => read(comparison, `${root}${stateFolder(id)}/${name}`) || undefined, id);
    const entry = stored?.manifest.entries.find(({ address }) => address.kind === "json" && address.path === path);
    const record = readRecord((entry && stored?.textOf(entry.base)) ?? "");
    return record.entries.filter(isRuleEntry).map(({ value }) => value);
  });
}

/** Undefined for a file of any other kind. */
export function sharedFile(comparison: Comparison, path: string): SharedFile | undefined {
  const settings = SETTINGS.find((known) => `/${path}`.endsWith(`/${known.path}`) && path.endsWith(".json"));
  if (!settings && !isInstructionFile(path)) return undefined;
  const [before, now] = [olderContentOf(comparison, path), contentOf(comparison, path)];
  if (!settings) {
    const edited = outsidersText(before, []) !== outsidersText(now, []);
    return { shown: [outsidersText(before), outsidersText(now)], edited };
  }
  const rules = ourRules(comparison, path.slice(0, -settings.path.length), settings);
  const shown: SharedFile["shown"] = [outsidersSettings(before, rules), outsidersSettings(now, rules)];
  return { shown, edited: shown[0] !== shown[1] };
}
