import { statSync } from "node:fs";

/** 1.0.0 kept the record of one run, under this name. It is the oldest entry of the history. */
export const OLD_LAST_RUN = "last-run.json";

/** That record has no time or arguments. Its file has the one, and what it was asked to do gives the other. */
export function describedRun(path: string, intent: unknown): { time: string; args: string[] } {
  const { uninstall, force, guest, platforms } = Object(intent);
  const flags = [uninstall && "--uninstall", force && "--force", guest && "--guest", guest === false && "--no-guest"];
  const args = [...flags.filter(Boolean), ...(Array.isArray(platforms) ? ["--platform", platforms.join()] : [])];
  return { time: statSync(path).mtime.toISOString(), args };
}
