import { existsSync, lstatSync, rmSync, statSync } from "node:fs";
import { basename, join, relative } from "node:path";
import { findRepository } from "../../git/repository.ts";
import { git, gitAsync } from "../../git/run.ts";
import { UserError } from "../../platform/errors.ts";
import type { SetUpReport } from "../tracker.ts";
import { PASSIVE, READ_ONE, runBd, runWithoutGit } from "./bd.ts";
import { needsBootstrap } from "./beads.ts";
import { findDatabaseFolder } from "./folder.ts";
import { bdFailure, skipped } from "./report.ts";
import { restore, snapshot } from "./snapshot.ts";

const MAX_DATABASE_NAME = 64;

export const DATABASE_CREATED: SetUpReport = {
  changes: [{ path: ".beads/", action: "created", note: "bd init" }],
  warnings: [],
};

/** Says why `root` needs no new database, if it has one or shares one. */
export function existingDatabase(root: string): SetUpReport | undefined {
  const own = join(root, ".beads");
  if (statSync(own, { throwIfNoEntry: false })?.isDirectory()) return skipped(".beads/", "already present");
  if (lstatSync(own, { throwIfNoEntry: false })) {
    throw new UserError(`${own} is not a folder, so bd cannot use it. Move it away and run this again.`);
  }
  // A new database would hide the issues in one above, or in the main checkout.
  const shared = findDatabaseFolder(root);
  return shared ? skipped(".beads/", `bd already uses ${relative(root, shared)}`) : undefined;
}

/** A clone has the folder that the team commits, and not the database in it. */
export async function emptyClone(root: string): Promise<SetUpReport | undefined> {
  if (!needsBootstrap(root, await runBd(root, READ_ONE, PASSIVE))) return undefined;
  return skipped(".beads/", "it has no database yet", "This clone has no beads database yet. Run `bd bootstrap`.");
}

/** A team can share its beads through the remote alone. `bd init` cannot see that here, and would start an empty set. */
async function isOnRemote(root: string): Promise<boolean> {
  const options = { env: { GIT_TERMINAL_PROMPT: "0" }, timeoutMs: 10_000 };
  return (await gitAsync(root, ["ls-remote", "origin", "refs/dolt/data"], options).catch(() => "")) !== "";
}

/** Without this key, every bd command tells an agent to run `bd init`. Git's config is the user's to change. */
function roleAdvice(root: string): string[] {
  if (!findRepository(root) || git(root, ["config", "beads.role"], { allow: [1] })) return [];
  return ["bd will warn that it has no role here. To stop that, run `git config beads.role maintainer`."];
}

export async function createDatabase(root: string, guest: boolean): Promise<SetUpReport> {
  if (!guest && (await isOnRemote(root))) {
    const warning = "The remote origin already has this project's beads. Run `bd bootstrap` to fetch them.";
    return skipped(".beads/", "the remote has a database", warning);
  }
  const help = await runWithoutGit(root, ["init", "--help"]);
  const offered = new Set(`${help.stdout}${help.stderr}`.match(/--[a-z-]+/g));
  const needed = [...(guest ? ["--stealth"] : []), "--skip-agents", "--skip-hooks"];
  const missing = needed.filter((flag) => !offered.has(flag)).join(" or ");
  if (missing && help.failed) throw bdFailure("bd init --help", help.complaint);
  if (missing) {
    const warning = `This bd has no ${missing}, so bd init would change your files. Upgrade to bd 0.61 or later and run this again.`;
    return skipped(".beads/", "bd is too old", warning);
  }
  const optional = ["--non-interactive"].filter((flag) => offered.has(flag));
  await init(root, [...needed, ...optional, ...(offered.has("--prefix") ? prefixArguments(basename(root)) : [])]);
  return { ...DATABASE_CREATED, warnings: roleAdvice(root) };
}

/** bd names its database after the folder, and fails on a name such as `my app`. */
function prefixArguments(folderName: string): string[] {
  const usable =
    folderName
      .match(/[a-z][\w-]*/gi)
      ?.join("-")
      .slice(0, MAX_DATABASE_NAME) ?? "bd";
  return usable === folderName ? [] : ["--prefix", usable];
}

async function init(root: string, flags: string[]): Promise<void> {
  const repository = findRepository(root);
  const ignoreFiles = [join(root, ".gitignore"), ...(repository ? [join(repository.commonDir, "info/exclude")] : [])];
  const before = ignoreFiles.map(snapshot);
  const { failed, complaint } = await runWithoutGit(root, ["init", ...flags]);
  restore(before);
  // A server that bd started would keep our environment, which has no git. The next bd command starts another.
  if (existsSync(join(root, ".beads/dolt-server.pid"))) await runWithoutGit(root, ["dolt", "stop"]);
  if (!failed && existsSync(join(root, ".beads"))) return;
  if (!failed) throw bdFailure("bd init", "It reported success, but made no .beads folder.");
  const madeBySomeoneElse = complaint.includes("already initialized");
  if (!madeBySomeoneElse) rmSync(join(root, ".beads"), { recursive: true, force: true });
  throw bdFailure("bd init", complaint);
}
