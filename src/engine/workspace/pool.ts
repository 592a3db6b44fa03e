import { existsSync, mkdtempSync, readdirSync, realpathSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import type { Repository } from "../../git/repository.ts";
import { DISK_FULL } from "../../platform/disk.ts";
import { ignoring } from "../../platform/errors.ts";
import { tryLock } from "../../platform/lock.ts";
import { Checkout } from "./checkout.ts";
import { removeLarge } from "./files.ts";
import { openPoolFolder, possiblePoolFolders } from "./location.ts";
import { PrivateRepo } from "./private-repo.ts";

/** Checks never run where an agent has, so nothing that it leaves in a kept folder can decide one. */
export type CheckoutUse = "agent" | "check";

/** Marks a checkout whose last run ended in order. After a kill, a worker may still be writing in it. */
const IDLE_MARK = "idle";

function checkoutsIn(folder: string): string[] {
  const names = existsSync(folder) ? readdirSync(folder) : [];
  return names.filter((name) => /^(?:agent|check|tree)-\w+$/.test(name)).map((name) => join(folder, name));
}

function lock(folder: string): (() => void) | undefined {
  const attempt = tryLock(`${folder}.lock`);
  return "release" in attempt ? attempt.release : undefined;
}

/** Calls `visit` on each checkout that no run is using, with its lock held. */
export async function forEachUnused(repo: Repository, visit: (folder: string) => Promise<void>): Promise<void> {
  for (const folder of possiblePoolFolders(repo).flatMap(checkoutsIn)) {
    const release = lock(folder);
    if (release) await visit(folder).finally(release);
  }
}

/** A repository's checkouts. They outlast a run, since resetting one is ten times faster than making one. */
export class CheckoutPool {
  private readonly held = new Map<string, () => void>();
  private readonly free: Record<CheckoutUse, Checkout[]> = { agent: [], check: [] };

  private constructor(
    private readonly repo: Repository,
    readonly folder: string,
    private readonly privateRepo: PrivateRepo,
  ) {}

  /** `salvage` gets each checkout that a killed run has left, before it is removed. */
  static async open(
    repo: Repository,
    refs: Map<string, string>,
    salvage: (checkout: Checkout) => Promise<void>,
  ): Promise<CheckoutPool> {
    const [poolFolder, privateRepo] = await Promise.all([openPoolFolder(repo), PrivateRepo.create(repo, refs)]);
    await forEachUnused(repo, async (folder) => {
      if (!existsSync(folder) || existsSync(join(folder, IDLE_MARK))) return;
      await salvage(new Checkout(folder, repo, privateRepo));
      // If that worker is still writing, a later run removes the rest.
      await removeLarge([folder]).catch(() => {});
    });
    return new CheckoutPool(repo, realpathSync(poolFolder), privateRepo);
  }

  async use<Result>(use: CheckoutUse, job: (checkout: Checkout) => Promise<Result>): Promise<Result> {
    const checkout = this.free[use].pop() ?? new Checkout(this.claim(use), this.repo, this.privateRepo);
    try {
      return await job(checkout);
    } finally {
      this.free[use].push(checkout);
    }
  }

  private claim(use: CheckoutUse): string {
    for (const folder of checkoutsIn(this.folder).filter((it) => basename(it).startsWith(use) && !this.held.has(it))) {
      const release = lock(folder);
      if (release && existsSync(join(folder, IDLE_MARK))) {
        rmSync(join(folder, IDLE_MARK));
        this.held.set(folder, release);
        return folder;
      }
      release?.();
    }
    // Named only once it is locked, or another run would take it for the remains of a killed one.
    const fresh = mkdtempSync(join(this.folder, "new-"));
    const folder = fresh.replace(/new(-\w+)$/, `${use}$1`);
    this.held.set(folder, lock(folder) as () => void);
    renameSync(fresh, folder);
    return folder;
  }

  /** Removes all but one free checkout for each use, since those of a large repository add up to gigabytes. */
  async trim(): Promise<void> {
    await removeLarge(Object.values(this.free).flatMap((free) => free.splice(1).map(({ folder }) => folder)));
  }

  close(): void {
    for (const [folder, release] of this.held) {
      ignoring(["ENOENT", ...DISK_FULL], () => writeFileSync(join(folder, IDLE_MARK), ""));
      release();
    }
    this.held.clear();
  }
}
