import { mkdirSync, readdirSync, renameSync, rmdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { errorCode, ignoring } from "./errors.ts";
import { execSync } from "./exec.ts";
import { readIfExists } from "./files.ts";
import { printError } from "./output.ts";

const POLL_MS = 10;
const SILENT_POLLS = 100;
const TAKEN = ["ENOTEMPTY", "EEXIST"];

export type LockAttempt = { release: () => void } | { heldBy: number };

export function isAlive(pid: number): boolean {
  try {
    return pid > 0 && process.kill(pid, 0);
  } catch (error) {
    return errorCode(error) === "EPERM";
  }
}

/** When a process started, which tells it from a later one with the same id. Undefined if it has ended. */
function startOf(pid: number): string | undefined {
  if (process.platform !== "linux") {
    const env = { LC_ALL: "C", TZ: "UTC" };
    return execSync("/bin/ps", ["-o", "lstart=", "-p", String(pid)], { env }).stdout.trim() || undefined;
  }
  const stat = ignoring(["ESRCH"], () => readIfExists(`/proc/${pid}/stat`));
  const [state, ...fields] = stat?.slice(stat.lastIndexOf(")") + 2).split(" ") ?? [];
  return state && state !== "Z" ? `${fields[18]} ${readIfExists("/proc/sys/kernel/random/boot_id")}` : undefined;
}

function holders(path: string): string[] {
  return ignoring(["ENOENT"], () => readdirSync(path)) ?? [];
}

function isLive(path: string, holder: string): boolean {
  const pid = Number(holder);
  return isAlive(pid) && readIfExists(join(path, holder)) === (startOf(pid) ?? "");
}

/** The process that holds a lock, if any does. */
export function lockHolder(path: string): number | undefined {
  const holder = holders(path).find((name) => isLive(path, name));
  return holder === undefined ? undefined : Number(holder);
}

/**
 * A lock is a folder that holds one file, named for its process. Renaming a folder succeeds only onto an empty one,
 * and a dead holder is cleared by its own name, so two runs can never both win.
 */
export function tryLock(path: string): LockAttempt {
  const mine = String(process.pid);
  const claim = `${path}.${mine}`;
  for (;;) {
    try {
      mkdirSync(claim, { recursive: true });
      writeFileSync(join(claim, mine), startOf(process.pid) ?? "");
      renameSync(claim, path);
      return { release: () => release(path, mine) };
    } catch (error) {
      rmSync(claim, { recursive: true, force: true });
      if (!TAKEN.includes(errorCode(error) ?? "")) throw error;
    }
    for (const holder of holders(path)) {
      if (holder !== mine && isLive(path, holder)) return { heldBy: Number(holder) };
      rmSync(join(path, holder), { force: true });
    }
  }
}

function release(path: string, holder: string): void {
  rmSync(join(path, holder), { force: true });
  // The next run may have taken it already.
  ignoring([...TAKEN, "ENOENT"], () => rmdirSync(path));
}

/** Takes a lock as soon as it is free, and returns what releases it. */
export async function waitForLock(path: string): Promise<() => void> {
  for (let polls = 0; ; polls++) {
    const attempt = tryLock(path);
    if ("release" in attempt) return attempt.release;
    if (polls === SILENT_POLLS) printError(`Waiting for another run of domestique, process ${attempt.heldBy}, to end.`);
    await new Promise((wake) => setTimeout(wake, POLL_MS));
  }
}
