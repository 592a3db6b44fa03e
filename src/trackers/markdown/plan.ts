// A plan that is a file on disk.
import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { Exit, UserError } from "../../platform/errors.ts";
import { decode, isUtf8 } from "../../text/bytes.ts";
import type { FilePlan, Tracker } from "../tracker.ts";
import { parsePlan } from "./parse.ts";
import { PLAN_EXTENSION, PLANS_FOLDER } from "./paths.ts";
import { setTicks, withTicksOf } from "./ticks.ts";

const MAX_PLAN_BYTES = 4 * 2 ** 20;

/** `shown` is the path as the user typed it. */
export function readPlanText(path: string, shown: string): string {
  const refusal = (cause: string): UserError => new UserError(`${shown} ${cause}`, Exit.usage);
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isFile()) throw refusal(`is not a file. Name a Markdown plan, such as ${PLANS_FOLDER}/export.md.`);
  if (stats.size > MAX_PLAN_BYTES) throw refusal("is over 4 MB, the limit for a plan. Split it.");
  const bytes = readFileSync(path, "latin1");
  if (!isUtf8(bytes)) throw refusal("is not UTF-8 text. Save it as UTF-8.");
  return decode(bytes);
}

/** `My plan (v2).md` is `My-plan-v2`, which is valid in a branch name. A guest's `export.local.md` is `export`. */
export function planName(path: string): string {
  const words = basename(path)
    .replace(PLAN_EXTENSION, "")
    .replace(/\.local$/, "")
    .match(/[\p{L}\p{N}_]+(?:\.(?!lock\b)[\p{L}\p{N}_]+)*/gu);
  return words?.join("-").slice(0, 60).replace(/[.-]$/, "") || "plan";
}

export function openPlanFile(tracker: Tracker, ref: string, folder: string): FilePlan {
  parsePlan(readPlanText(resolve(folder, ref), ref), ref);
  const path = realpathSync.native(resolve(folder, ref));
  const name = planName(path);
  return {
    tracker,
    ref: path,
    name,
    branch: `domestique/${name}`,
    file: { path, parse: (text) => parsePlan(text, ref), setTicks, withTicksOf },
    read: async () => parsePlan(readPlanText(path, ref), ref),
  };
}

/** Other files in the folder, such as design notes, are passed over. */
export function unfinishedPlanFiles(folder: string): string[] {
  const names = existsSync(folder) ? readdirSync(folder).filter((name) => PLAN_EXTENSION.test(name)) : [];
  return names
    .sort()
    .map((name) => join(folder, name))
    .filter((path) => {
      try {
        return parsePlan(readPlanText(path, path), path).ready.length > 0;
      } catch (error) {
        if (error instanceof UserError) return false;
        throw error;
      }
    });
}
