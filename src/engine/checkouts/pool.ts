import { existsSync, mkdirSync, mkdtempSync, readdirSync, realpathSync, renameSync, writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import pLimit from "p-limit";
import { digest } from "../../git/fingerprint.ts";
import type { Repository } from "../../git/repository.ts";
import { userFolder } from "../../platform/folders.ts";
import { tryLock } from "../../platform/lock.ts";
import { Worktree } from "./checkout.ts";
import { removeFolder } from "./files.ts";
import { SandboxRepo } from "./private-repo.ts";

/** Marks a worktree whose last run ended in order. After a kill, a worker may still be writing in it. */
const IDLE_MARK = "idle";
const QUICK_JOB_MS = 150;

export function shortHash(text: string): string {
  return digest(text).slice(0, 16);
}

/** Outside the repo, whose dependencies and instructions would show through, and outside `.git`, where Claude cannot edit. */
function poolFolder(repo: Repository): string {
  return join(userFolder("XDG_CACHE_HOME", ".cache"), "domestique/worktrees", shortHash(repo.commonDir));
}

function worktreesIn(folder: string): string[] {
  const names = existsSync(folder) ? readdirSync(folder) : [];
  return names.filter((name) => /^tree-\w+$/.test(name)).map((name) => join(folder, name));
}

function lock(folder: string): (() => void) | undefined {
  const attempt = tryLock(`${folder}.lock`);
  return "release" in attempt ? attempt.release : undefined;
}

/** A repository's worktrees. They outlast a run, since resetting one is ten times faster than making one. */
export class Pool {
  private readonly held = new Map<string, () => void>();
  private readonly free: Worktree[] = [];
  /** While jobs are quick they are bound by the processor, and a checkout more than it has cores only adds work. */
  private readonly limit = pLimit(availableParallelism());

  private constructor(
    private readonly repo: Repository,
    private readonly folder: string,
    private readonly sandbox: SandboxRepo,
  ) {}

  static async open(repo: Repository, refs: Map<string, string>): Promise<Pool> {
    mkdirSync(poolFolder(repo), { recursive: true, mode: 0o700 });
    const folder = realpathSync(poolFolder(repo));
    return new Pool(repo, folder, await SandboxRepo.create(repo, refs));
  }

  use<Result>(job: (worktree: Worktree) => Promise<Result>): Promise<Result> {
    return this.limit(async () => {
      const worktree = this.free.pop() ?? new Worktree(this.claim(), this.repo, this.sandbox);
      let timer: NodeJS.Timeout | undefined;
      worktree.onAdmit = () => {
        timer ??= setTimeout(() => {
          this.limit.concurrency = Number.POSITIVE_INFINITY;
        }, QUICK_JOB_MS);
      };
      try {
        return await job(worktree);
      } finally {
        clearTimeout(timer);
        this.free.push(worktree);
      }
    });
  }

  private claim(): string {
    for (const folder of worktreesIn(this.folder)) {
      const release = this.held.has(folder) ? undefined : lock(folder);
      if (!release) continue;
      if (existsSync(join(folder, IDLE_MARK))) {
        removeFolder(join(folder, IDLE_MARK));
        this.held.set(folder, release);
        return folder;
      }
      try {
        removeFolder(folder);
      } catch {
        // That worker is still at it. A later run will find the folder quiet.
      }
      release();
    }
    // Named only once it is locked, or another run would take it for the remains of a killed one.
    const fresh = mkdtempSync(join(this.folder, "new-"));
    const folder = fresh.replace(/new(-\w+)$/, "tree$1");
    this.held.set(folder, lock(folder) as () => void);
    renameSync(fresh, folder);
    return folder;
  }

  close(): void {
    for (const [folder, release] of this.held) {
      if (existsSync(folder)) writeFileSync(join(folder, IDLE_MARK), "");
      release();
    }
  }
}

/** Removes the worktrees that no run is using, and returns how many there were. They never hold the only copy of a result. */
export function emptyPool(repo: Repository, dryRun: boolean): number {
  const all = worktreesIn(poolFolder(repo));
  const idle = all.filter((folder) => {
    const release = lock(folder);
    if (release && !dryRun) removeFolder(folder);
    release?.();
    return release;
  });
  return idle.length;
}
