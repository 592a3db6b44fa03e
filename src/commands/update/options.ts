import type { InstallOptions } from "../install/options.ts";

/** The main command's options that `update` passes on. */
export const PASSED_ON = [
  "platform",
  "guest",
  "noGuest",
  "global",
  "force",
  "dryRun",
  "diff",
  "json",
  "quiet",
] as const;

export interface UpdateOptions extends Pick<InstallOptions, (typeof PASSED_ON)[number]> {
  source?: string;
  keepBinary?: boolean;
  /** False ends a hold. */
  hold?: boolean;
}
