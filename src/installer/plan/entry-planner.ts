import { UserError } from "../../platform/errors.ts";
import type { BlockEntry, FileEntry, JsonFileEntry } from "../../state/entry.ts";
import { installBlock, type MovedBlock, uninstallBlock } from "./block-entry.ts";
import type { Draft } from "./draft.ts";
import { planFile } from "./file-entry.ts";
import type { Goal } from "./goal.ts";
import { guessTraits, type HostTrait } from "./host-file.ts";
import { type Item, type Outcome, refused } from "./item.ts";
import { planJson } from "./json-entry.ts";
import { PlacedBlock } from "./placed-block.ts";

/** Sends each item to the planner for its kind. */
export class EntryPlanner {
  private readonly traitsByFile = new Map<string, Set<HostTrait>>();
  private readonly moved = new Map<string, MovedBlock | undefined>();
  private readonly conflictedFiles = new Set<string>();

  constructor(
    private readonly draft: Draft,
    private readonly goal: Goal,
  ) {}

  traitsOf(path: string): Set<HostTrait> {
    const { view } = this.draft;
    const { real, bytes } = view.look(path);
    const states = this.goal.clients.flatMap((client) => client.state ?? []);
    const recorded = states.flatMap((state) => [...state.hosts]).find(([host]) => view.look(host).real === real)?.[1];
    const legacy = states.some((state) => state.format === 1);
    const traits = this.traitsByFile.get(real) ?? new Set(recorded ?? guessTraits(bytes, legacy));
    this.traitsByFile.set(real, traits);
    return traits;
  }

  async plan(item: Item): Promise<Outcome> {
    const { draft } = this;
    const { kind, path } = item.address;
    const { refusal, isFolder, real } = draft.view.look(path);
    if (isFolder && item.wanted) throw new UserError(`${path} is a directory, where a file has to go. Move it away.`);
    if (isFolder) return {};
    // Taking out what a normal install added, and nobody committed, only gives git its file back.
    const restores = (): boolean =>
      !item.wanted && kind !== "file" && item.snapshot !== undefined && !draft.view.isOursInIndex(path);
    if (item.guest && draft.view.isTracked(path) && !restores()) {
      if (!item.wanted) return {};
      draft.warnings.push(`${path} is already tracked by git, so a guest install leaves it as it is.`);
      return { action: "skipped", standing: "edited", note: "already tracked", snapshot: item.snapshot };
    }
    if (refusal) return item.wanted || item.snapshot ? refused(item, refusal) : {};
    if (kind === "file") return planFile(draft, item as Item<FileEntry>);
    if (kind === "json" && draft.read(path) === undefined) this.traitsOf(path).add("created");
    if (kind === "json") return planJson(draft, item as Item<JsonFileEntry>);

    // A file has one .new, so its other blocks wait for the conflict to end.
    if (this.conflictedFiles.has(real)) return { snapshot: item.snapshot };
    const outcome = await this.planBlock(item as Item<BlockEntry>);
    if (outcome.action === "conflicted") this.conflictedFiles.add(real);
    return outcome;
  }

  private async planBlock(item: Item<BlockEntry>): Promise<Outcome> {
    const place = new PlacedBlock(this.draft, item, this.traitsOf(item.address.path));
    const movers = item.address.name === "policy" ? item.clients : [];
    if (item.wanted) return installBlock(place, item.wanted, movers.map((id) => this.moved.get(id)).find(Boolean));
    const { moved, ...outcome } = await uninstallBlock(place);
    if (moved) for (const id of movers) this.moved.set(id, moved);
    return outcome;
  }
}
