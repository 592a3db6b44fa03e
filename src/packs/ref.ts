// What an install remembers about a pack besides its name. It is committed, so it may come from a stranger.

import type { Setting } from "../clients/carrier.ts";
import { UserError } from "../platform/errors.ts";

export interface GitSource {
  /** As the user typed it, less any credential. */
  url: string;
  /** A branch, tag or commit. Absent for the default branch. */
  ref?: string;
  /** The folder of the repo that holds the pack. */
  folder?: string;
}

/** A source, and the commit that it had when it was last fetched. */
export interface GitPin extends GitSource {
  commit: string;
}

/** What one part of a pack put into one client. A path that ends in `/` stands for all of ours below it. */
export interface InstalledPart {
  paths?: string[];
  settings?: Setting[];
  /** The plugin of a marketplace that it belongs to. */
  plugin?: string;
}

export interface PackRef {
  /** Its entry in the list of packs: a built-in name, a folder such as `./team`, or the name of a pack from git. */
  pack: string;
  git?: GitPin;
  /** The parts that were dropped, such as `goal`, `agents` or `*`. */
  without?: string[];
  /** The parts that were picked from among the dropped ones. */
  with?: string[];
  /** The features that the user has allowed a git pack to switch on. */
  features?: string[];
  /**
   * A git pack's `pack.yaml` and the prompts that go with it, by path. They shape our own files, such as an extended
   * reviewer, which therefore can be upgraded without the pack's repo at hand.
   */
  prompts?: Record<string, string>;
  /** By part, such as `skills/pdf`. With it, a run that cannot read the pack keeps what is installed. */
  installed?: Record<string, InstalledPart>;
}

/** The packs of one client's install. A pack of which there is nothing to remember has no ref. */
export interface PackSelection {
  packs: string[];
  packRefs: PackRef[];
  /** The tracker that has the project's plans, unless they are files. Only then do the prompts speak of one. */
  plansIn?: string;
}

export function isFolderPack(pack: string): boolean {
  return pack.includes("/");
}

type Check = (value: unknown) => boolean;

const isText: Check = (value) => typeof value === "string";
const isMap = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);
const matches =
  (pattern: RegExp): Check =>
  (value) =>
    typeof value === "string" && pattern.test(value);
const optional =
  (check: Check): Check =>
  (value) =>
    value === undefined || check(value);
const listOf =
  (check: Check): Check =>
  (value) =>
    Array.isArray(value) && value.every(check);
const mapOf =
  (check: Check): Check =>
  (value) =>
    isMap(value) && Object.values(value).every(check);
const shape =
  (checks: Record<string, Check>): Check =>
  (value) =>
    isMap(value) && Object.entries(checks).every(([key, check]) => check(value[key]));

/** Checked without zod, because every hook reads the state. */
const isPackRef = shape({
  pack: isText,
  git: optional(
    shape({ url: isText, ref: optional(isText), folder: optional(isText), commit: matches(/^[0-9a-f]{40,64}$/) }),
  ),
  with: optional(listOf(isText)),
  features: optional(listOf(isText)),
  without: optional(listOf(isText)),
  prompts: optional(mapOf(isText)),
  installed: optional(
    mapOf(
      shape({
        paths: optional(listOf(isText)),
        settings: optional(listOf(shape({ path: isText, at: listOf(isText) }))),
        plugin: optional(isText),
      }),
    ),
  ),
});

/** The refs as a state stored them. */
export function readPackRefs(stored: unknown): PackRef[] {
  if (optional(listOf(isPackRef))(stored)) return (stored ?? []) as PackRef[];
  throw new UserError("The install's record of its packs is damaged. Restore the .domestique folders from git.");
}

/** A source as it is typed after `--with`. */
export function describeSource({ url, ref, folder }: GitSource): string {
  return url + (ref || folder ? `#${ref ?? ""}` : "") + (folder ? `:${folder}` : "");
}
