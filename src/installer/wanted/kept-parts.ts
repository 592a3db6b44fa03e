// Parts that stay as they are installed: the cache lacks their pack, or they act by themselves and have no consent.
// All that is known of them comes from the state, which may be a stranger's, so nothing that acts is written from it.
import { dirname } from "node:path";
import type { Carrier } from "../../clients/carrier.ts";
import { CLIENTS } from "../../clients/index.ts";
import { isConfiguration, promptActions } from "../../packs/collection/actions.ts";
import { isLicence } from "../../packs/collection/licences.ts";
import { parseMarkdown } from "../../packs/collection/prompt.ts";
import { partFromId } from "../../packs/parts.ts";
import type { InstalledPart } from "../../packs/ref.ts";
import { keyOf } from "../../state/entry.ts";
import type { InstalledEntry } from "../../state/state.ts";
import { decode, plain } from "../../text/bytes.ts";
import type { View } from "../plan/view.ts";
import type { WantedPart } from "./packs.ts";
import type { Selected } from "./selection.ts";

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
        for (const { index } of entry.address.path.matchAll(/\//g)) {
          const folder = entry.address.path.slice(0, index + 1);
          if (!this.byFolder.get(folder)?.push(entry)) this.byFolder.set(folder, [entry]);
        }
      }
    }
    return this.byFolder.get(path) ?? [];
  }

  /** Nothing of it is written or removed. */
  held(id: string, { paths = [], settings = [], plugin }: InstalledPart): WantedPart {
    const files = paths
      .flatMap((path) => this.entriesAt(path))
      .map((entry) => ({ ...this.fileOf(entry), held: true as const }));
    const places = this.carrier.settingsPaths?.(this.client.mode) ?? [];
    const kept = settings
      .filter(({ path }) => places.includes(path))
      .map((setting) => ({ ...setting, held: true as const }));
    return { ...partFromId(id, plugin), files, settings: kept };
  }

  /** The same, but that a prompt which does nothing by itself comes back if it is deleted, or under --force. */
  restorable(id: string, record: InstalledPart): WantedPart {
    const part = this.held(id, record);
    const entries = (record.paths ?? []).flatMap((path) => this.entriesAt(path));
    const isUntouched = entries.every((entry) => this.isAsInstalled(entry));
    if (!isUntouched && entries.some((entry) => this.mayAct(entry))) return part;
    const isRestored = (entry: InstalledEntry): boolean => this.isAsInstalled(entry) || this.isPrompt(entry);
    return {
      ...part,
      files: entries.map((entry) => ({ ...this.fileOf(entry), held: isRestored(entry) ? undefined : true })),
    };
  }

  private isAsInstalled({ address, base, binary }: InstalledEntry): boolean {
    const { bytes } = this.view.stat(address.path);
    return bytes !== undefined && (binary ? bytes : plain(bytes)) === base;
  }

  private isPrompt({ address: { path }, lostBase }: InstalledEntry): boolean {
    const { skillsFolder, packsFolder, commandsFolder } = this.carrier;
    const folders = [skillsFolder, commandsFolder, dirname(CLIENTS[this.client.id].agentPath("any"))];
    const inner = folders.flatMap((folder) =>
      folder && path.startsWith(`${folder}/`) ? [path.slice(folder.length)] : [],
    )[0];
    if (lostBase !== undefined) return false;
    return inner === undefined ? path.startsWith(`${packsFolder}/`) && isLicence(path) : !isConfiguration(inner);
  }

  private mayAct({ address: { path }, base }: InstalledEntry): boolean {
    const isAsset = path.startsWith(`${this.carrier.skillsFolder}/`) && !/\/skill\.md$/i.test(path);
    if (isAsset || path.startsWith(`${this.carrier.packsFolder}/`)) return false;
    // Only the client's own parser could tell what an agent in another format does.
    if (!/\.md$/i.test(path)) return true;
    const markdown = parseMarkdown(decode(plain(base)));
    return !markdown || promptActions(markdown.fields ?? {}, markdown.body).length > 0;
  }

  /** A snapshot has LF line endings and a last one, so a deleted file takes its exact bytes from git where it can. */
  private fileOf({ address: { path }, base, binary, executable }: InstalledEntry): WantedPart["files"][number] {
    if (binary) return { path, text: "", bytes: base, executable };
    const committed = this.view.stat(path).bytes === undefined ? this.view.indexed(path) : undefined;
    return { path, text: decode(committed !== undefined && plain(committed) === base ? committed : base), executable };
  }
}
