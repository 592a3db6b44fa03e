// What tells of the orchestration, and so is kept from an outside reviewer.
import { posix } from "node:path";
import { versionsOf } from "../agents/review/content.ts";
import { CLIENT_IDS } from "../clients/client.ts";
import { git, nulSeparated } from "../git/run.ts";
import { isInstructionFile } from "../state/entry.ts";
import { parseManifest } from "../state/manifest.ts";
import { stateFolder } from "../state/state.ts";

/** Our state, and what the workflows write down: sprints, the tracker and journals. */
const OWN_PLACE = /(?:^|\/)(?:\.(?:domestique|sprint|beads)\/|sessions\/\d{4}-\d\d-\d\d-\d{4}-[^/]*\.md$)/;
/** A manifest can come with the change under review, so it can claim prompts only. */
const PROMPT = /(?:^|\/)(?:\.(?:claude|codex|agents)\/.*\.(?:md|toml|yaml)|sessions\/README\.md)$/;
const SET_ASIDE = /\.(?:new|(?:bak|uninstalled)[.\d-]*)$/;

/** A test for the files of every install in the work tree, as it is now or was at `base`. */
export function ownFiles(top: string, base: string): (path: string) => boolean {
  const patterns = CLIENT_IDS.map((client) => `:(glob)**/${stateFolder(client)}/manifest`);
  const found = git(top, ["ls-files", "-z", "-co", "--exclude-standard", `--with-tree=${base}`, "--", ...patterns]);
  const claimed = new Set<string>();
  for (const manifest of nulSeparated(found)) {
    const listed = versionsOf(top, base, manifest).flatMap((text) => parseManifest(text).list("files"));
    for (const path of listed) if (PROMPT.test(path)) claimed.add(posix.join(manifest, "../../..", path));
  }
  return (path) => {
    const original = path.replace(SET_ASIDE, "");
    const isSetAside = original !== path && (PROMPT.test(original) || isInstructionFile(original));
    return OWN_PLACE.test(path) || claimed.has(path) || isSetAside;
  };
}
