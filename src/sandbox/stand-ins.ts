// Stand-ins for the home folder and its config folder, which hold only what a command may see.
//
// On Linux a hidden file does not exist. On macOS it exists and cannot be opened, and git, Yarn, pnpm and Poetry all die
// of that. In a stand-in it does not exist either.
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join, relative } from "node:path";
import { ignoring } from "../platform/errors.ts";
import { isWithin } from "../platform/files.ts";
import { homeFolder, userCachePath } from "../platform/folders.ts";
import type { Environment } from "./credentials.ts";

/** What a command may see of the user's files. */
interface Visible {
  shown: string[];
  /** Where the link for a shown path leads, if not to that path. */
  substitutes: Record<string, string>;
  /** The text of each copy, by the path of its original. */
  copies: Record<string, string>;
}

/** Apple's mktemp ignores TMPDIR unless it is given a template. */
const MKTEMP = `#!/bin/sh
flags= prefix=tmp
while getopts :dqut: option; do
  case $option in
    [dqu]) flags="$flags -$option" ;;
    t) prefix=$OPTARG ;;
    *) exec /usr/bin/mktemp "$@" ;;
  esac
done
[ "$OPTIND" -gt $# ] || exec /usr/bin/mktemp "$@"
exec /usr/bin/mktemp $flags "\${TMPDIR:-/tmp}/$prefix.XXXXXXXX"
`;

/** The part that lies in `folder`. Nothing is left below a link, where a write would reach the user's own files. */
function visibleIn(folder: string, { shown, substitutes, copies }: Visible): Visible {
  const inside = [...new Set(shown)].filter(
    (path) => isWithin(path, folder) && !isWithin(path, userCachePath()) && existsSync(path),
  );
  const isBelowLink = (path: string): boolean => inside.some((link) => link !== path && isWithin(path, link));
  const copied = Object.entries(copies).filter(([path]) => isWithin(path, folder) && !isBelowLink(path));
  return {
    shown: inside.filter((path) => !isBelowLink(path) && !(path in copies)).sort(),
    substitutes,
    copies: Object.fromEntries(copied),
  };
}

function fill(standIn: string, original: string, { shown, substitutes, copies }: Visible): string {
  const placeOf = (path: string): string => {
    const place = join(standIn, relative(original, path));
    mkdirSync(dirname(place), { recursive: true });
    return place;
  };
  for (const path of shown) symlinkSync(substitutes[path] ?? path, placeOf(path));
  for (const [path, text] of Object.entries(copies)) writeFileSync(placeOf(path), text);
  return standIn;
}

/**
 * Tools record paths below HOME, in a virtual environment or a build cache. So this stand-in outlasts the command, is
 * named for what it holds, and never changes.
 */
function standInHome(visible: Visible): string {
  const content = visibleIn(homeFolder(), visible);
  const name = createHash("sha256").update(JSON.stringify(content)).digest("hex").slice(0, 12);
  const home = userCachePath("homes", name);
  if (existsSync(home)) return home;
  mkdirSync(dirname(home), { recursive: true });
  const draft = fill(mkdtempSync(`${home}-`), homeFolder(), content);
  // Another command may have made the same one meanwhile.
  ignoring(["EEXIST", "ENOTEMPTY"], () => renameSync(draft, home));
  rmSync(draft, { recursive: true, force: true });
  return home;
}

/** The variables that select the stand-ins, and the folders that have to be readable for them. */
export function standIns(
  visible: Visible,
  environment: Environment,
  temp: string,
): { env: Record<string, string>; readable: string[] } {
  const isMac = process.platform === "darwin";
  const env: Record<string, string> = {};
  const config = environment.XDG_CONFIG_HOME || join(homeFolder(), ".config");
  const inConfig = visibleIn(config, visible);
  const isShownWhole = (folder: string): boolean => visible.shown.some((path) => isWithin(folder, path));
  const needsConfig = isMac ? environment.XDG_CONFIG_HOME : Object.keys(inConfig.copies).length > 0;
  if (needsConfig && !isShownWhole(config))
    env.XDG_CONFIG_HOME = fill(mkdtempSync(join(temp, "config-")), config, inConfig);
  if (!isMac) return { env, readable: [] };

  const bin = mkdtempSync(join(temp, "bin-"));
  writeFileSync(join(bin, "mktemp"), MKTEMP, { mode: 0o755 });
  env.PATH = `${bin}${delimiter}${environment.PATH}`;
  if (!isShownWhole(homeFolder())) env.HOME = standInHome(visible);
  return { env, readable: [userCachePath("homes")] };
}
