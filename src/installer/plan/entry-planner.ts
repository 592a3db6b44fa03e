import type { BlockEntry, FileEntry, JsonFileEntry } from "../../clients/entry.ts";
import { UserError } from "../../platform/errors.ts";
import { type Bytes, plain } from "../../text/bytes.ts";
import type { HostTrait } from "../../text/host-file.ts";
import { guessTraits } from "../../text/host-file.ts";
import { hasOwnText } from "../../text/markers.ts";
import { installBlock, type MovedBlock, uninstallBlock } from "./block-entry.ts";
import type { Draft } from "./draft.ts";
import { contentOf, planFile } from "./file-entry.ts";
import type { Goal } from "./goal.ts";
import { type Item, type ItemOutcome, refused } from "./item.ts";
import { holdsOnlyOurEntries, planJson } from "./json-entry.ts";
import { derivesFrom } from "./likeness.ts";
import { hasGitConflict, losslessSide } from "./merged-branches.ts";
import { PlacedBlock } from "./placed-block.ts";

/** Deals with what stands in the way of any kind of entry, then sends each item to the planner for its kind. */
export class EntryPlanner {
  private readonly traitsByFile = new Map<string, Set<HostTrait>>();
  /** By the item that takes the block in. */
  private readonly moved = new Map<Item, MovedBlock>();
  private readonly conflictedFiles = new Set<string>();

  constructor(
    private readonly draft: Draft,
    private readonly goal: Goal,
    private readonly items: Item[],
  ) {}

  traitsOf(path: string): Set<HostTrait> {
    const { view } = this.draft;
    const { real, bytes } = view.stat(path);
    const known = this.traitsByFile.get(real);
    if (known) return known;
    const states = this.goal.clients.flatMap((client) => client.state ?? []);
    const recorded = states.flatMap((state) => [...state.hosts]).find(([host]) => view.stat(host).real === real)?.[1];
    const traits = new Set(recorded ?? guessTraits(bytes));
    this.traitsByFile.set(real, traits);
    return traits;
  }

  async plan(item: Item): Promise<ItemOutcome> {
    const { draft } = this;
    const { kind, path } = item.address;
    const { refusal, isFolder, real } = draft.view.stat(path);
    if (isFolder && !item.wanted) return {};
    if (isFolder && !draft.empties(path))
      throw new UserError(`${path} is a directory, where a file has to go. Move it away.`);
    if (item.guest && this.belongsToHost(item)) {
      if (!item.wanted) return {};
      draft.warnings.push(`${path} is already tracked by git, so a guest install leaves it as it is.`);
      return {
        action: "skipped",
        reason: "tracked",
        standing: "edited",
        note: "already tracked",
        snapshot: item.snapshot,
      };
    }
    if (refusal) return item.wanted || item.snapshot ? refused(item, refusal) : {};
    // A file has one .new, so its other blocks wait for the conflict to end.
    if (this.conflictedFiles.has(real)) return { snapshot: item.snapshot };

    const outcome = (await this.recoverIfAbsent(item)) ?? this.settleMerge(item) ?? (await this.planKind(item));
    if (outcome.action === "conflicted" && kind === "block") this.conflictedFiles.add(real);
    return outcome;
  }

  /** Backs up each edited block that left its file and could not be put in another. */
  backUpStrandedBlocks(): void {
    for (const [{ address }, { from, isEdited, hasArrived }] of this.moved) {
      if (!isEdited || hasArrived) continue;
      this.draft.backUp(from.path, from.bytes);
      this.draft.warnings.push(
        `${address.path} could not take your edits to the block in ${from.path}. They are in its backup.`,
      );
    }
  }

  /** Taking out what a normal install added, and nobody committed, only gives git its file back. */
  private belongsToHost({ address: { kind, path }, wanted, snapshot }: Item): boolean {
    const { view } = this.draft;
    const isUncommitted = (): boolean =>
      !wanted && kind !== "file" && snapshot !== undefined && !view.isOursInIndex(path);
    return view.isTracked(path) && !isUncommitted();
  }

  /**
   * A tracked file that is only absent from disk still has its text in git's index. One that we manage comes back from
   * there, with the team's edits. Any other is refused, unless all that it holds is an earlier install's.
   */
  private async recoverIfAbsent(item: Item): Promise<ItemOutcome | undefined> {
    const { draft } = this;
    const { path } = item.address;
    const isAbsent = draft.read(path) === undefined && draft.view.stat(path).bytes === undefined;
    if (!item.wanted || !isAbsent || !draft.view.isTracked(path)) return undefined;
    if (draft.view.isSparse(path))
      return refused(item, "tracked, but left out of this sparse checkout; bring it in with git sparse-checkout add");
    // Git's copy has entries that the user has not consented to, so bringing it back is up to them.
    const held = item.wanted.kind === "json" ? item.wanted.entries.map((entry) => entry.held) : [];
    if (held.some(Boolean) && held.every(Boolean)) return { snapshot: item.snapshot };
    const indexed = draft.view.indexed(path);
    if (indexed === undefined || (await this.isOnlyOurs(item, item.wanted, indexed))) return undefined;
    if (!item.snapshot || item.snapshot.adopted || held.some(Boolean))
      return refused(item, "tracked, but missing from disk; bring it back with git restore, or drop it with git rm");
    draft.write(path, indexed, item.snapshot.executable ? { mode: 0o755 } : {});
    draft.changes.push({
      path,
      action: "created",
      reason: "restored",
      standing: "missing",
      note: "from git's index",
      clients: item.clients,
    });
    return undefined;
  }

  private async isOnlyOurs({ snapshot }: Item, wanted: NonNullable<Item["wanted"]>, indexed: Bytes): Promise<boolean> {
    if (wanted.kind === "file") {
      const [committed, template] = [plain(indexed), plain(contentOf(wanted))];
      return committed === template || (snapshot ? committed === snapshot.base : derivesFrom(committed, template));
    }
    if (snapshot) return false;
    return wanted.kind === "block" ? !hasOwnText(indexed) : holdsOnlyOurEntries(indexed, wanted);
  }

  /** Takes git's conflict markers out of the file, or refuses it. A JSON file's planner does this itself. */
  private settleMerge(item: Item): ItemOutcome | undefined {
    const { draft } = this;
    const { kind, path } = item.address;
    const bytes = draft.read(path);
    if (kind === "json" || !item.snapshot || !bytes?.includes("<<<<<<<") || (kind === "file" && item.force))
      return undefined;
    const sameFile = this.items.filter(
      (other) => draft.view.stat(other.address.path).real === draft.view.stat(path).real,
    );
    if (!hasGitConflict(bytes, sameFile)) return undefined;
    const side = losslessSide(bytes, sameFile);
    if (side === undefined)
      return refused(item, "it has git's conflict markers around your own text; finish that merge");
    draft.write(path, side);
    draft.changes.push({
      path,
      action: "merged",
      standing: "outdated",
      note: "git's conflict settled",
      clients: item.clients,
    });
    return undefined;
  }

  private async planKind(item: Item): Promise<ItemOutcome> {
    const { draft } = this;
    const { kind, path } = item.address;
    if (kind === "file") return planFile(draft, item as Item<FileEntry>);
    if (kind === "json") {
      if (draft.read(path) === undefined) this.traitsOf(path).add("created");
      return planJson(draft, item as Item<JsonFileEntry>);
    }
    const place = new PlacedBlock(draft, item as Item<BlockEntry>, this.traitsOf(path));
    if (place.item.wanted) return installBlock(place, place.item.wanted, this.moved.get(item));
    const successor = this.successorOf(place.item);
    const { moved, ...outcome } = await uninstallBlock(place, successor !== undefined);
    if (moved && successor) this.moved.set(successor, moved);
    return outcome;
  }

  /** The block of the same name that a client gets in another file. A workspace's repos each keep their own. */
  private successorOf({ address, clients }: Item<BlockEntry>): Item | undefined {
    const isInstallsOwn = (path: string): boolean => /^(?:\.|[^/]*$)/.test(path);
    return this.items.find(
      (other) =>
        other.wanted?.kind === "block" &&
        other.wanted.name === address.name &&
        !this.moved.get(other)?.isEdited &&
        [address.path, other.wanted.path].every(isInstallsOwn) &&
        other.clients.some((id) => clients.includes(id)),
    );
  }
}
