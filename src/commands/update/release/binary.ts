import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { UserError } from "../../../platform/errors.ts";
import { execSync } from "../../../platform/exec.ts";
import { isAlive } from "../../../platform/lock.ts";
import { timeoutSeconds } from "./download.ts";
import { isVersion } from "./manifest.ts";
import { sameBytes } from "./same-bytes.ts";
import { NAME_A_SOURCE, sourceError } from "./source.ts";

const STAGE = ".domestique-update-";

function isReplaceable(): boolean {
  try {
    fs.accessSync(dirname(process.execPath), fs.constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

export function requireReplaceable(): void {
  if (isReplaceable()) return;
  throw new UserError(
    `Cannot replace ${process.execPath}: its folder is not writable. Update as its owner, or pass --keep-binary.`,
  );
}

/**
 * Makes a private folder for the new binary. It sits beside the running one, so that the swap is a rename.
 * It is named for this process, so that a later run can clear away what a killed one left.
 */
export function createStage(): string {
  if (!isReplaceable()) return fs.mkdtempSync(join(tmpdir(), STAGE));
  const beside = dirname(process.execPath);
  for (const name of fs.readdirSync(beside)) {
    const abandoned = name.startsWith(STAGE) && !isAlive(Number.parseInt(name.slice(STAGE.length), 10));
    if (abandoned) fs.rmSync(join(beside, name), { recursive: true, force: true });
  }
  return fs.mkdtempSync(join(beside, `${STAGE}${process.pid}-`));
}

/** Writes a binary into the stage, and proves that it runs here and is domestique. */
export function stageBinary(stage: string, bytes: Buffer, origin: string): { path: string; version: string } {
  const path = join(stage, "domestique");
  fs.writeFileSync(path, bytes, { flush: true });
  fs.chmodSync(path, fs.statSync(process.execPath).mode & 0o777);
  const ask = (flag: string): string => {
    const { exitCode, stdout } = execSync(path, [flag], { cwd: stage, timeoutMs: timeoutSeconds() * 1000 });
    return exitCode === 0 ? stdout.trim() : "";
  };
  const version = ask("--version");
  if (isVersion(version) && ask("--help").includes("Usage: domestique")) return { path, version };
  throw sourceError(`${origin} is not a domestique binary that runs on this machine`, NAME_A_SOURCE);
}

/** Puts a staged binary in place of the running one, which is kept. Returns where it is kept. */
export function swapBinary(staged: string): string {
  const previous = `${process.execPath}.previous`;
  const copy = join(dirname(staged), basename(previous));
  fs.copyFileSync(process.execPath, copy, fs.constants.COPYFILE_FICLONE);
  // Two cron jobs can start in the same minute. The slower must not keep the new binary as the previous one.
  if (!sameBytes(copy, staged)) fs.renameSync(copy, previous);
  fs.renameSync(staged, process.execPath);
  return previous;
}
