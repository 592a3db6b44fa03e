// What tells of the orchestration, and so is kept from an outside reviewer.
import { existsSync, readFileSync } from "node:fs";
import { join, posix } from "node:path";
import { CLIENT_IDS } from "../clients/client.ts";
import { BLOCK_NAMES, isInstructionFile } from "../plan/entry.ts";
import { parseManifest } from "../plan/manifest.ts";
import { withoutBlocks } from "../plan/markers.ts";
import { stateFolder } from "../plan/state.ts";
import { type Bytes, plain } from "../system/bytes.ts";
import { git, nulSeparated } from "../system/git.ts";

const OWN_FOLDER = /(?:^|\/)\.(?:domestique|sprint)\//;
/** A manifest can come with the change under review, so it can claim prompts and client settings only. */
const CLAIMABLE = /^(?:\.(?:claude|codex|agents)\/.*\.(?:md|toml|yaml|json)|sessions\/README\.md)$/;
const SET_ASIDE = /\.(?:new|(?:bak|uninstalled)[.\d-]*)$/;

/** A test for the files of every install in the work tree, as it is now or was at `base`. */
export function ownFiles(top: string, base: string): (path: string) => boolean {
  const names = CLIENT_IDS.map((client) => `${stateFolder(client)}/manifest`);
  const patterns = names.map((name) => `:(glob)**/${name}`);
  const found = git(top, ["ls-files", "-z", "-co", "--exclude-standard", `--with-tree=${base}`, "--", ...patterns]);
  const claimed = new Set<string>();
  for (const manifest of nulSeparated(found)) {
    const now = existsSync(join(top, manifest)) ? readFileSync(join(top, manifest), "latin1") : "";
    const before = git(top, ["cat-file", "blob", `${base}:${manifest}`], { allow: [128] });
    const listed = [now, before].flatMap((text) => parseManifest(text).list("files"));
    for (const path of listed) if (CLAIMABLE.test(path)) claimed.add(posix.join(manifest, "../../..", path));
  }
  return (path) => {
    const original = path.replace(SET_ASIDE, "");
    return OWN_FOLDER.test(path) || claimed.has(original) || (original !== path && isInstructionFile(original));
  };
}

/** An instruction file as a reviewer reads it: the host's text and the project's facts. */
export function outsidersText(host: Bytes): Bytes {
  const hidden = BLOCK_NAMES.filter((name) => name !== "facts");
  return plain(withoutBlocks(host, hidden))
    .replace(/^<!-- (?:BEGIN|END) domestique facts.*\n/gim, "")
    .replace(/^\n+|(?<=\n)\n+$/g, "");
}
