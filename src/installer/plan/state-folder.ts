// Plans the writes to one state folder.
import { isOldStateFile } from "../../migrate/old-state.ts";
import { freeMemoryAfter } from "../../platform/memory.ts";
import { MANIFEST_FILE, ROUTES_FILE, SNAPSHOTS_FILE } from "../../state/folders.ts";
import { formatManifest } from "../../state/manifest.ts";
import { stateFileNames } from "../../state/read.ts";
import { formatSnapshots, isSnapshotsFile, Snapshots } from "../../state/snapshots.ts";
import type { InstalledEntry } from "../../state/state.ts";
import { GIT_FILES, linesOfState, type Recorded, snapshotsOfState } from "../../state/write.ts";
import { type Bytes, plain } from "../../text/bytes.ts";
import type { Draft } from "./draft.ts";
import type { ClientGoal } from "./goal.ts";

/** A file with no content stays as it is. */
export type StateFiles = [name: string, content?: Bytes][];

const OUR_NAMES = [MANIFEST_FILE, ROUTES_FILE, ...GIT_FILES.map(([name]) => name)];

/** Makes a state folder hold these files, and no others of ours. Files that the user put there stay. */
export function fillFolder(
  draft: Draft,
  folder: string,
  files: StateFiles,
  details: { local?: true; mode?: number } = {},
): void {
  for (const [name, content] of files) {
    if (content === undefined) continue;
    const current = draft.read(`${folder}/${name}`);
    // Git may have checked it out with CRLF.
    if (current !== content && plain(current ?? "") !== content)
      draft.write(`${folder}/${name}`, content, { state: true, ...details });
  }
  const isSpare = (name: string): boolean =>
    (OUR_NAMES.includes(name) || isSnapshotsFile(name) || isOldStateFile(name)) &&
    !files.some(([wanted]) => wanted === name);
  const spare = (details.local ? draft.view.list(folder) : stateFileNames(draft.view, folder)).filter(isSpare);
  for (const name of spare.filter((found) => draft.read(`${folder}/${found}`) !== undefined))
    draft.write(`${folder}/${name}`, undefined, { state: true, local: details.local, prunesFolder: details.local });
}

/** A state as it is to be written. */
export class NextState {
  private readonly lines: Bytes[];
  private readonly manifest: Bytes;

  constructor(
    private readonly draft: Draft,
    private readonly folder: string,
    private readonly state: Recorded,
  ) {
    freeMemoryAfter(state.entries?.size ?? 0);
    this.lines = linesOfState(state);
    this.manifest = formatManifest(this.lines);
  }

  get entries(): InstalledEntry[] {
    return [...(this.state.entries?.values() ?? [])];
  }

  /** The manifest names every text, so while it is the same, snapshots of many megabytes need not be read. */
  get isOnDisk(): boolean {
    const { view } = this.draft;
    const isSame = plain(view.stat(`${this.folder}/${MANIFEST_FILE}`).bytes ?? "") === this.manifest;
    return isSame && view.stat(`${this.folder}/${SNAPSHOTS_FILE}`).mode !== undefined;
  }

  /** The snapshots, which hold the texts of `prompts`, then the manifest that refers to them. */
  files(prompts: InstalledEntry[], keepsSnapshots: boolean): StateFiles {
    const { view } = this.draft;
    const old = new Snapshots((name) => view.stat(`${this.folder}/${name}`).bytes);
    const snapshots: StateFiles = keepsSnapshots
      ? view.list(this.folder).flatMap((name): StateFiles => (isSnapshotsFile(name) ? [[name]] : []))
      : formatSnapshots(snapshotsOfState(this.state, this.lines, prompts), old);
    return [...snapshots, [MANIFEST_FILE, this.manifest]];
  }
}

/** Whether planning needed a text that the snapshots should have had. */
export function isDamaged({ state }: ClientGoal): boolean {
  return [...(state?.entries.values() ?? [])].some(({ base, binary }) => base.isLost && !binary);
}
