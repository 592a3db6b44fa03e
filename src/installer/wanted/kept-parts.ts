// Parts that stay as they are installed: their pack has not changed, the cache lacks it, or they act by
// themselves and have no consent. All that is known of them comes from the state, which may be a stranger's, so nothing that acts is written from it.
import { dirname } from "node:path";
import type { Carrier } from "../../clients/carrier.ts";
import { keyOf } from "../../clients/entry.ts";
import { CLIENTS } from "../../clients/index.ts";
import { isConfiguration, promptActions } from "../../packs/collection/actions.ts";
import { isLicence } from "../../packs/collection/licences.ts";
import { parseMarkdown } from "../../packs/collection/prompt.ts";
import { partFromId } from "../../packs/parts.ts";
import type { InstalledPart } from "../../packs/ref.ts";
import { type InstalledEntry, isUnedited } from "../../state/state.ts";
import { isAsInstalled, type View } from "../../state/view.ts";
import { decode } from "../../text/bytes.ts";
import { digest } from "../../text/digest.ts";
import type { WantedPart } from "./packs.ts";
import type { Selected } from "./selection.ts";

type File = WantedPart["files"][number];

const heldFile = ({ address: { path } }: InstalledEntry): File => ({ path, text: "", held: true });
const fileAsInstalled = ({ address: { path } }: InstalledEntry): File => ({ path, text: "", asInstalled: true });

export class KeptParts {
  private byFolder?: Map<string, InstalledEntry[]>;

  constructor(
    private readonly view: View,
    private readonly client: Selected,
    private readonly carrier: Carrier,
  ) {}

  /** The installed files at a path of the record, which is a file or, with a `/` at its end, a folder. */
  entriesAt(path: string): InstalledEntry[] {
    const { entries = new Map<string, InstalledEntry>() } = this.client.state ?? {};
    if (!path.endsWith("/")) return [entries.get(keyOf({ kind: "file", path })) ?? []].flat();
    if (!this.byFolder) {
      this.byFolder = new Map();
      for (const entry of [...entries.values()].filter(({ address }) => address.kind === "file")) {
        const { path } = entry.address;
        for (let end = path.indexOf("/") + 1; end > 0; end = path.indexOf("/", end) + 1) {
          const folder = path.slice(0, end);
          if (!this.byFolder.get(folder)?.push(entry)) this.byFolder.set(folder, [entry]);
        }
      }
    }
    return this.byFolder.get(path) ?? [];
  }

  private partOf(
    id: string,
    { paths = [], settings = [], plugin }: InstalledPart,
    fileOf: (entry: InstalledEntry) => File,
  ): WantedPart {
    const places = this.carrier.settingsPaths?.(this.client.mode) ?? [];
    const kept = settings
      .filter(({ path }) => places.includes(path))
      .map((setting) => ({ ...setting, held: true as const }));
    return {
      ...partFromId(id, plugin),
      files: paths.flatMap((path) => this.entriesAt(path)).map(fileOf),
      settings: kept,
    };
  }

  /** Nothing of it is written or removed. */
  held(id: string, record: InstalledPart): WantedPart {
    return this.partOf(id, record, heldFile);
  }

  /** The same, but that its files are reported as current or edited. */
  asInstalled(id: string, record: InstalledPart): WantedPart {
    return this.partOf(id, record, fileAsInstalled);
  }

  /** Whether all of it is there, so that only a change to its pack would have anything written. */
  isInPlace({ paths = [], settings = [] }: InstalledPart): boolean {
    const isSettled = ({ address: { path }, base, conflict, otherBases }: InstalledEntry): boolean => {
      const { size } = this.view.stat(path);
      const isThere = size === 0 ? base.digest === digest("") : size !== undefined;
      return isThere && !conflict && !otherBases && !(this.client.state?.guest && this.view.isTracked(path));
    };
    return (
      paths.map((path) => this.entriesAt(path)).every((entries) => entries.length > 0 && entries.every(isSettled)) &&
      settings.every(({ path }) => this.view.stat(path).size !== undefined)
    );
  }

  /** As it is installed, but that a prompt which does nothing by itself comes back if it is deleted, or under --force. */
  restorable(id: string, record: InstalledPart): WantedPart {
    const entries = (record.paths ?? []).flatMap((path) => this.entriesAt(path));
    const changed = new Set(entries.filter((entry) => !isAsInstalled(this.view, entry)));
    if (changed.size > 0 && entries.some((entry) => this.mayAct(entry))) return this.held(id, record);
    return this.partOf(id, record, (entry) => {
      if (!changed.has(entry) && !entry.otherBases && !entry.conflict) return fileAsInstalled(entry);
      return (!changed.has(entry) || this.isPrompt(entry) ? this.restoredFile(entry) : undefined) ?? heldFile(entry);
    });
  }

  private isPrompt({ address: { path } }: InstalledEntry): boolean {
    const { skillsFolder, packsFolder, commandsFolder } = this.carrier;
    const folders = [skillsFolder, commandsFolder, dirname(CLIENTS[this.client.id].agentPath("any"))];
    const inner = folders.flatMap((folder) =>
      folder && path.startsWith(`${folder}/`) ? [path.slice(folder.length)] : [],
    )[0];
    return inner === undefined ? path.startsWith(`${packsFolder}/`) && isLicence(path) : !isConfiguration(inner);
  }

  private mayAct({ address: { path }, base }: InstalledEntry): boolean {
    const isAsset = path.startsWith(`${this.carrier.skillsFolder}/`) && !/\/skill\.md$/i.test(path);
    if (isAsset || path.startsWith(`${this.carrier.packsFolder}/`)) return false;
    // Only the client's own parser could tell what an agent in another format does.
    if (!/\.md$/i.test(path)) return true;
    const markdown = parseMarkdown(decode(base.read() ?? ""));
    return !markdown || promptActions(markdown.fields ?? {}, markdown.body).length > 0;
  }

  /** A snapshot has LF line endings, and a binary has none, so the exact bytes come from git where they can. */
  private restoredFile(entry: InstalledEntry): File | undefined {
    const { address, base, binary, executable, exact } = entry;
    const { path } = address;
    const committed = binary || exact || !this.view.stat(path).mode ? this.view.indexed(path) : undefined;
    const content = committed !== undefined && isUnedited(entry, committed) ? committed : base.read();
    if (content === undefined) return undefined;
    return binary ? { path, text: "", bytes: content, executable } : { path, text: decode(content), executable };
  }
}
