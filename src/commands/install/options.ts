import type { ClientId } from "../../clients/index.ts";
import { parseSelector, SELECTOR_HELP } from "../../clients/selector.ts";
import type { ReportOptions } from "../../installer/report/report.ts";

export interface InstallOptions extends ReportOptions {
  platform?: string;
  guest?: boolean;
  noGuest?: boolean;
  with?: string;
  without?: string;
  allow?: string;
  withBeads?: boolean;
  force?: boolean;
  downgrade?: boolean;
  global?: boolean;
  uninstall?: boolean;
  purgeBeads?: boolean;
}

/** The options of the main command. One that takes a value names it; a list may be given more than once. */
export const INSTALL_OPTIONS: Record<keyof InstallOptions, { flag: string; value?: string; help: string }> = {
  platform: {
    flag: "--platform",
    value: "client",
    help: `${SELECTOR_HELP} (default: those installed, else claude)`,
  },
  guest: { flag: "--guest", help: "hide everything from git, for a repo that is not yours; remembered" },
  noGuest: { flag: "--no-guest", help: "turn a guest install into a normal one" },
  with: {
    flag: "--with",
    value: "packs",
    help: "add packs or PACK/PART: a name, ./folder or git URL#REF, comma-separated",
  },
  without: { flag: "--without", value: "packs", help: "remove packs, or one part as PACK/PART" },
  allow: {
    flag: "--allow",
    value: "packs",
    help: "also install these packs' hooks, servers, permissions and shell commands",
  },
  withBeads: { flag: "--with-beads", help: "also set up the beads tracker, without a commit" },
  global: { flag: "--global", help: "work on your user-level client folders, not on a project" },
  force: {
    flag: "--force",
    help: "take the templates over your edits, after a backup; in the named files, else in all",
  },
  downgrade: {
    flag: "--downgrade",
    help: "go back to this release's templates from a later one's, keeping your edits",
  },
  uninstall: { flag: "--uninstall", help: "remove what domestique installed, for all clients or for --platform" },
  purgeBeads: { flag: "--purge-beads", help: "with --uninstall, remove .beads/ too" },
  dryRun: { flag: "--dry-run", help: "print the plan and write nothing" },
  check: { flag: "--check", help: "a dry run that exits 5 if anything would change; it takes several folders" },
  diff: { flag: "--diff", help: "also print the changes as a unified diff" },
  json: { flag: "--json", help: "print one JSON document" },
  quiet: { flag: "--quiet", help: "print nothing if nothing changed" },
};

export function platformsNamed(platform: string | undefined): ClientId[] | undefined {
  return platform === undefined ? undefined : parseSelector(platform);
}

/**
 * Reads a command line that is spelled the plain way, and leaves any other to commander: loading that
 * takes as long as all the rest of a run that has nothing to do.
 */
export function readPlainly(
  args: string[],
  allowed = Object.keys(INSTALL_OPTIONS),
): { paths: string[]; options: InstallOptions } | undefined {
  const options: Record<string, string | boolean> = {};
  const rest = [...args];
  const paths: string[] = [];
  for (let arg = rest.shift(); arg !== undefined; arg = rest.shift()) {
    const [key, option] = Object.entries(INSTALL_OPTIONS).find(([, { flag }]) => flag === arg) ?? [];
    const value = option?.value ? rest.shift() : true;
    if (key && value && allowed.includes(key) && !(key in options)) options[key] = value;
    else if (/^[./]/.test(arg)) paths.push(arg);
    else return undefined;
  }
  return { paths, options };
}
