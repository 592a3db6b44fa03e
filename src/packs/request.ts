// Looks up what was typed after `--with` and `--without`. This is where packs are fetched, and nowhere later.
import { existsSync } from "node:fs";
import { posix, resolve } from "node:path";
import type { Mode } from "../clients/client.ts";
import { Exit, UserError } from "../platform/errors.ts";
import { builtInPacks } from "./catalog.ts";
import type { PackChanges } from "./changes.ts";
import { builtInPack, loadPack, refOf, storedName } from "./choose.ts";
import type { Pack } from "./pack.ts";
import { EVERY_PART, isSelected, type PartName, partId, promptParts, selectorFrom, withChoice } from "./parts.ts";
import { isFolderPack, type PackRef, type PackSelection } from "./ref.ts";

export interface TypedPacks {
  with?: string[];
  without?: string[];
  /** Brings each pack from git up to date. */
  fetch?: boolean;
}

/** Whether it is meant as a git URL, well formed or not. */
export function isGitUrl(typed: string): boolean {
  return /^(?:[\w-]+=)?(?:[a-z][\w+]*:|[\w.-]+@[\w.-]+:)/i.test(typed);
}

function usage(message: string): UserError {
  return new UserError(message, Exit.usage);
}

export class PackRequest {
  readonly changes: Required<PackChanges> = { with: [], without: [], packRefs: [], consent: {}, packNotes: [] };
  /** The parts that were named after `--with`. */
  readonly picked: { pack: string; selector: string }[] = [];

  constructor(
    private readonly installed: PackSelection,
    private readonly root: string,
    private readonly mode: Mode,
  ) {}

  refOf(pack: string): PackRef {
    return this.changes.packRefs.find((ref) => ref.pack === pack) ?? refOf(this.installed, pack);
  }

  setRef(ref: PackRef): void {
    this.changes.packRefs = [...this.changes.packRefs.filter(({ pack }) => pack !== ref.pack), ref];
  }

  load(pack: string): Promise<Pack> {
    return loadPack(this.refOf(pack), this.root, this.mode);
  }

  /** The packs that are installed or added. */
  get present(): string[] {
    return [...new Set([...this.installed.packs, ...this.changes.with])];
  }

  /** The packs that are not built in, and that this run adds or moves to another commit. */
  get fetchedOrAdded(): string[] {
    return this.present.filter((pack) => {
      const { git } = this.refOf(pack);
      if (git?.commit !== refOf(this.installed, pack).git?.commit) return true;
      return this.changes.with.includes(pack) && (git !== undefined || isFolderPack(pack));
    });
  }

  /** The present pack that goes by this name, folder or URL. */
  async find(typed: string): Promise<string | undefined> {
    if (isGitUrl(typed)) {
      const { isSamePlace, parseSource } = await import("./git/url.ts");
      const { source } = parseSource(typed);
      return this.present.find((pack) => [this.refOf(pack).git].some((git) => git && isSamePlace(git, source)));
    }
    const name = storedName(typed, this.root);
    if (this.present.includes(name)) return name;
    for (const pack of isFolderPack(name) ? [] : this.present.filter(isFolderPack)) {
      // A folder that is gone or broken can still be dropped.
      const loaded = await this.load(pack).catch(() => undefined);
      if (loaded?.name === name || posix.basename(pack).toLowerCase() === name) return pack;
    }
    return undefined;
  }

  /** Splits `PACK/PART`, if it starts with a pack that is present or built in. */
  private async splitPart(typed: string): Promise<{ pack: string; selector: string } | undefined> {
    const builtIn = (await builtInPacks()).map(({ name }) => name);
    for (const { index } of typed.replace(/\/+$/, "").matchAll(/(?<=[^./])\//g)) {
      const start = typed.slice(0, index);
      const pack = (await this.find(start)) ?? builtIn.find((name) => name === start.toLowerCase());
      if (pack) return { pack, selector: selectorFrom(typed.slice(index + 1)) };
    }
    return undefined;
  }

  /** A pack from git is fetched at its recorded commit, if the cache lacks that. */
  async restore(pack: string): Promise<void> {
    const { git } = this.refOf(pack);
    if (git) await (await import("./git/add.ts")).restoreCache(git);
  }

  private async partsOf(pack: Pack): Promise<PartName[]> {
    return pack.origin ? (await import("./contents.ts")).allParts(pack) : promptParts(pack);
  }

  private async choose(name: string, selector: string, isPicked: boolean): Promise<void> {
    const [pack, ref] = [await this.load(name), this.refOf(name)];
    const parts = await this.partsOf(pack);
    const meant = parts.filter((part) => isSelected(part, [selector]));
    if (meant.length === 0 && !ref.without?.includes(selector))
      throw usage(
        `The pack ${pack.name} has no part "${selector}". \`domestique print ${name} --list\` lists its parts.`,
      );
    if (!isPicked && meant.length > 0 && meant.every((part) => isSelected(part, pack.mandatory)))
      throw usage(
        `The pack ${pack.name} makes ${meant.map(partId).join(", ")} mandatory. Only the whole pack can be dropped.`,
      );
    this.setRef(withChoice(ref, selector, isPicked, parts));
  }

  /** Adds a whole pack. Returns false for what has to be a part of one. */
  private async addPack(typed: string): Promise<boolean> {
    const found = await this.find(typed);
    if (found) await this.restore(found);
    else if (!isFolderPack(typed)) await builtInPack(typed.toLowerCase());
    else {
      const isThere = existsSync(resolve(typed)) || existsSync(resolve(this.root, typed));
      const owner = (await this.splitPart(typed))?.pack;
      if (owner && (!isThere || isFolderPack(owner))) return false;
      if (!isThere && /^\w[\w.-]*\/[\w.-]+(?:#.*)?$/.test(typed))
        throw new UserError(`There is no folder or part ${typed}. For a repo on GitHub, write github:${typed}.`);
    }
    this.changes.with.push(found ?? storedName(typed, this.root));
    return true;
  }

  private async addFromGit(typed: string): Promise<void> {
    const ref = await (await import("./git/add.ts")).addFromGit(
      typed,
      this.present.map((pack) => this.refOf(pack)),
    );
    this.setRef(ref);
    this.changes.with.push(ref.pack);
  }

  private async pickPart(typed: string): Promise<void> {
    const { pack, selector } = (await this.splitPart(typed)) as { pack: string; selector: string };
    await this.restore(pack);
    // Naming parts of a new pack means those parts alone.
    const ref = this.refOf(pack);
    if (!this.installed.packs.includes(pack) && !ref.without && !ref.with)
      this.setRef({ ...ref, without: [EVERY_PART] });
    this.changes.with.push(pack);
    this.picked.push({ pack, selector });
    await this.choose(pack, selector, true);
  }

  private async drop(typed: string): Promise<void> {
    const found = await this.find(typed);
    if (!found && isGitUrl(typed))
      throw usage("No pack is installed from that URL. `domestique status` lists the packs.");
    const part = found ? undefined : await this.splitPart(typed);
    if (part && !this.present.includes(part.pack))
      throw usage(`The pack ${part.pack} is not installed, so ${typed} cannot be dropped. Add --with ${part.pack}.`);
    if (part) return this.choose(part.pack, part.selector, false);
    if (!found && !isFolderPack(typed)) await builtInPack(typed.toLowerCase());
    if (!found && /^[^./]+\//.test(typed) && !existsSync(typed)) await builtInPack(typed.replace(/\/.*/s, ""));
    this.changes.without.push(found ?? storedName(typed, this.root));
  }

  private async update(): Promise<void> {
    const { with: add, without: drop } = this.changes;
    for (const ref of this.installed.packs.map((pack) => this.refOf(pack))) {
      if (!ref.git || add.includes(ref.pack) || drop.includes(ref.pack)) continue;
      const updated = await (await import("./git/add.ts")).updateFromGit(ref, ref.git);
      if (updated.ref.git?.commit !== ref.git.commit) this.setRef(updated.ref);
      this.changes.packNotes.push(...updated.notes);
    }
  }

  /** Packs go before parts, and drops before picks, so `--without kit/* --with kit/pdf` leaves one part. */
  async resolve({ with: added = [], without: dropped = [], fetch }: TypedPacks): Promise<this> {
    const parts: string[] = [];
    for (const typed of added) {
      if (isGitUrl(typed)) await this.addFromGit(typed);
      else if (!(await this.addPack(typed))) parts.push(typed);
    }
    for (const typed of dropped) await this.drop(typed);
    for (const typed of parts) await this.pickPart(typed);
    const twice =
      this.changes.with.find((pack) => this.changes.without.includes(pack)) ??
      parts.find((part) => dropped.includes(part));
    if (twice) throw usage(`${twice} is in both --with and --without. Leave it out of one.`);
    if (fetch) await this.update();
    return this;
  }
}
