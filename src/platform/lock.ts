import { mkdirSync, readdirSync, renameSync, rmdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { errorCode } from "./errors.ts";

const POLL_MS = 10;

export type LockAttempt = { release: () => void } | { heldBy: number };

export function isAlive(pid: number): boolean {
  try {
    return pid > 0 && process.kill(pid, 0);
  } catch (error) {
    return errorCode(error) === "EPERM";
  }
}

/**
 * A lock is a folder that holds one file, named for its process. Renaming a folder succeeds only onto an empty one,
 * and a dead holder is cleared by its own name, so two runs can never both win.
 * A holder older than `staleAfterMs` counts as dead, since its process id may have been reused.
 */
export function tryLock(path: string, staleAfterMs = Number.POSITIVE_INFINITY): LockAttempt {
  const mine = String(process.pid);
  const claim = `${path}.${mine}`;
  for (;;) {
    try {
      mkdirSync(claim, { recursive: true });
      writeFileSync(join(claim, mine), "");
      renameSync(claim, path);
      return { release: () => release(path, mine) };
    } catch (error) {
      rmSync(claim, { recursive: true, force: true });
      if (!isTaken(error)) throw error;
    }
    for (const holder of holders(path)) {
      const since = statSync(join(path, holder), { throwIfNoEntry: false })?.mtimeMs ?? 0;
      const live = holder !== mine && isAlive(Number(holder)) && Date.now() - since < staleAfterMs;
      if (live) return { heldBy: Number(holder) };
      rmSync(join(path, holder), { force: true });
    }
  }
}

function isTaken(error: unknown): boolean {
  return errorCode(error) === "ENOTEMPTY" || errorCode(error) === "EEXIST";
}

function holders(path: string): string[] {
  try {
    return readdirSync(path);
  } catch (error) {
    if (errorCode(error) === "ENOENT") return [];
    throw error;
  }
}

function release(path: string, holder: string): void {
  rmSync(join(path, holder), { force: true });
  try {
    rmdirSync(path);
  } catch {
    // The next run has taken it already.
  }
}

/** Takes a lock as soon as it is free, and returns what releases it. */
export async function waitForLock(path: string, staleAfterMs: number): Promise<() => void> {
  for (;;) {
    const attempt = tryLock(path, staleAfterMs);
    if ("release" in attempt) return attempt.release;
    await new Promise((wake) => setTimeout(wake, POLL_MS));
  }
}
