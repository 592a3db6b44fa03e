// A held binary is not replaced, so that going back to an earlier release outlasts the next update from cron.
import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { userConfigPath } from "../../platform/folders.ts";

const holdPath = (): string => userConfigPath("hold");

export function isHeld(): boolean {
  return existsSync(holdPath());
}

export function setHold(held: boolean): void {
  if (!held) rmSync(holdPath(), { force: true });
  else {
    mkdirSync(dirname(holdPath()), { recursive: true });
    writeFileSync(holdPath(), "`domestique update` keeps the binary as it is while this file exists.\n");
  }
}
