// Git treats a hidden file as expendable: `git clean -x` and `git worktree remove` delete it, and a switch or a pull
// writes over it. None of them runs a hook first, but each reads the index, and git runs `core.fsmonitor` whenever it
// does that. So in a guest's clone that setting names a script which copies the hidden files into git's directory.
// `saved-files.ts` plans their return.
import { existsSync, rmSync } from "node:fs";
import { join, relative } from "node:path";
import type { Repository } from "../../git/repository.ts";
import { git } from "../../git/run.ts";
import { execSync } from "../../platform/exec.ts";
import { isWithin, readIfExists } from "../../platform/files.ts";
import { savedCopiesOf, savingFolder, worktreeName } from "../../state/folders.ts";
import { HASH_MARKERS } from "../../text/markers.ts";
import { gitQuoted } from "../../text/quoting.ts";
import { withLock } from "../apply/write-ahead.ts";
import { makeFolder, writeFile } from "../apply/write-file.ts";
import type { InstallPlan } from "../plan/plan.ts";
import type { Target } from "../target.ts";
import { hasGuestSection } from "./exclude-sections.ts";

/** It runs before most git commands, so with nothing to save it starts only `sed`, and it never fails. */
const SCRIPT = `# Copies each file that domestique hides from git, if it has changed, before git can delete it.
case $own in "$common") saved=$home/main ;; *) saved=$home/worktrees/\${own##*/} ;; esac
unset GIT_INDEX_FILE
changed= IFS='
'
look() {
  for file do
    if [ -h "$file" ]; then :
    elif [ -d "$file" ]; then look "\${file%/}"/* "\${file%/}"/.[!.]*
    elif [ -f "$file" ] && ! [ "$saved/$file" -nt "$file" ]; then changed=$changed$file$IFS
    fi
  done
}
# Git's patterns serve as the shell's, once each escaped character is in brackets.
look $(sed -n '/^${HASH_MARKERS.begin}/,/^${HASH_MARKERS.end}/{s/\\\\\\(.\\)/[\\1]/g;s|^/|./|p;}' "$common/info/exclude")
set -f
# Under sudo, the copies would be out of the user's reach. check-ignore leaves out what git has come to track.
[ -z "$changed" ] || ! [ -O "$home" ] || printf '%s\\0' $changed | git -c core.fsmonitor= check-ignore -z --stdin |
  xargs -0 sh -c 'mkdir -p "$0" && tar cf - "$@" | tar xpmf - -C "$0"' "$saved"
`;

/** Claude Code refuses to make a worktree in a repository whose config has an `includeIf`. */
const INCLUDE_KEY = "include.path";

const OWN_MONITOR =
  "Git's core.fsmonitor is in use, so git cannot save a guest's files before it deletes them. " +
  "Run domestique before `git clean -x`, or turn that setting off and run domestique once.";

/** The path of the script holds no machine path, so the clone can move. The answer tells git to check every file. */
function monitorCommand(folder: string): string {
  return [
    // biome-ignore lint/suspicious/noTemplateCurlyInString: it is the shell's syntax.
    "own=${GIT_DIR:-.git}; common=$own",
    'test -f "$own/commondir" && common=$own/../..',
    `home=$common/${folder}`,
    'test -r "$home/save" && . "$home/save" 2>/dev/null',
    "printf 'domestique\\0/\\0' #",
  ].join("; ");
}

const includeOf = (repository: Repository): string =>
  `${relative(repository.commonDir, savingFolder(repository))}/config`;

function isIncluded(repository: Repository): boolean {
  return readIfExists(join(repository.commonDir, "config"))?.includes(includeOf(repository)) === true;
}

function stopSaving(repository: Repository): void {
  const unset = ["config", "--local", "--fixed-value", "--unset-all", INCLUDE_KEY, includeOf(repository)];
  if (isIncluded(repository)) git(repository.top, unset);
  rmSync(savingFolder(repository), { recursive: true, force: true });
}

function startSaving(repository: Repository, files: [path: string, content: string][]): void {
  makeFolder(savingFolder(repository), 0o700);
  for (const [path, content] of files) writeFile(path, `${path}.new`, content);
  if (!isIncluded(repository)) git(repository.top, ["config", "--local", "--add", INCLUDE_KEY, includeOf(repository)]);
}

/**
 * For after a run or an undo: saves the hidden files now, and has git save them from now on, for as long as the clone
 * has a guest install. Like the history, this is no part of a plan, to which it adds only a warning.
 */
export async function keepSaving(target: Target, repository: Repository, plan: InstallPlan): Promise<void> {
  const { top, gitDir, commonDir } = repository;
  const home = savingFolder(repository);
  if (!hasGuestSection(readIfExists(join(commonDir, "info/exclude"), "latin1"))) {
    if (existsSync(home)) await withLock(target, async () => stopSaving(repository));
    return;
  }

  const folder = relative(commonDir, home);
  const command = monitorCommand(folder);
  const monitors = git(top, ["config", "--get-all", "core.fsmonitor"], { asUser: true, allow: [1] }).split("\n");
  const hasOwnMonitor = monitors.some((value) => !value.includes(folder) && !/^(?:false|no|off|0|)$/i.test(value));
  const files: [string, string][] = [
    [join(home, "save"), SCRIPT],
    [join(home, "config"), hasOwnMonitor ? "" : `[core]\n\tfsmonitor = ${gitQuoted(command)}\n`],
  ];
  if (!isIncluded(repository) || files.some(([path, content]) => readIfExists(path) !== content)) {
    await withLock(target, async () => startSaving(repository, files));
    if (hasOwnMonitor) plan.warnings.push(OWN_MONITOR);
  }

  const saved = join(top, savedCopiesOf(top, repository, worktreeName(repository)));
  const deleted = plan.writes.filter(({ real, after }) => after === undefined && isWithin(real, top));
  for (const { real } of deleted) rmSync(join(saved, relative(top, real)), { force: true });
  execSync("/bin/sh", ["-c", command], { cwd: top, env: { GIT_DIR: gitDir } });
}
