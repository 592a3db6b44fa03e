// The text of our block in a git hook's script. Several installs may share it, so it names each one's folder.
import { WIDER_PATH } from "../../clients/hook-client.ts";
import { type GitHookName, PRE_COMMIT_SCRIPT } from "../../git/hook-names.ts";
import type { Bytes } from "../../text/bytes.ts";
import type { Block } from "../../text/markers.ts";

/** Folders are percent-encoded, which leaves nothing that a shell acts on between double quotes. */
export function hookCommand(hook: GitHookName, folders: string[]): string {
  const options = folders.map((folder) => ` --in="${folder.split("/").map(encodeURIComponent).join("/")}"`);
  return `domestique hook ${hook}${folders.join() === "." ? "" : options.join("")}`;
}

export function foldersIn(block: Block | undefined): string[] {
  const named = [...(block?.body ?? "").matchAll(/--in="([^"]*)"/g)].map(([, folder = ""]) =>
    decodeURIComponent(folder),
  );
  return block && named.length === 0 ? ["."] : named;
}

/** A commit can be mended later, so it goes on without the binary. A push cannot be taken back. */
export function withoutBinary(hook: GitHookName): string {
  return hook === "pre-commit"
    ? `echo "domestique is not installed, so its ${hook} check was skipped." >&2`
    : `echo "domestique is not on PATH, so this push was not checked and nothing was pushed. Install domestique or link it into ~/.local/bin, or push unchecked with --no-verify." >&2; exit 1`;
}

/** Git LFS installs its own hook only where there is none, so a script that we created has to call it. */
const CALL_LFS = [
  'if [ -d "$(git rev-parse --git-common-dir)/lfs/objects" ] && command -v git-lfs >/dev/null; then',
  `  printf '%s\\n' "$domestique_refs" | git lfs pre-push "$@" || exit 1`,
  "fi",
];

/** What takes the place of such a script when we leave. Git LFS knows this text as its own, and upgrades it. */
export const LFS_SCRIPT = '#!/bin/sh\ngit lfs pre-push "$@"\n';

export function checkBody(hook: GitHookName, folders: string[], { callsLfs = false } = {}): Bytes {
  const command = `${WIDER_PATH} ${hookCommand(hook, folders)}`;
  const isInstalled = `(${WIDER_PATH}; command -v domestique >/dev/null)`;
  if (hook === "pre-commit")
    return `if ${isInstalled}; then\n  ${command} || exit 1\nelse\n  ${withoutBinary(hook)}\nfi\n`;
  return [
    `if ! ${isInstalled}; then\n  ${withoutBinary(hook)}\nfi`,
    // Git gives the refs once, on standard input, and the rest of the script may want them too.
    "domestique_refs=$(cat)",
    `printf '%s\\n' "$domestique_refs" | ${command} -- "$@" || exit 1`,
    ...(callsLfs ? CALL_LFS : []),
    '[ -z "$domestique_refs" ] || exec <<DOMESTIQUE_REFS\n$domestique_refs\nDOMESTIQUE_REFS\n',
  ].join("\n");
}

/** For git's config. It checks a push only if no script is going to. Git adds the hook's arguments. */
export function standbyCommand(folders: string[]): string {
  return `${WIDER_PATH}; command -v domestique >/dev/null || { ${withoutBinary("pre-push")}; }; ${hookCommand("pre-push", folders)} --standby --`;
}

const RESTORE = `${WIDER_PATH} domestique restore-git-hooks </dev/null || true`;

/** For post-checkout, which `git worktree add` runs in the new work tree. */
export const NEW_WORK_TREE_BODY: Bytes = `# A new work tree needs this folder's full path, which is another once the clone is moved or mounted elsewhere.
[ "$(git rev-parse --git-path hooks)" -ef "\${0%/*}" ] || ${RESTORE}
`;

/** For the hook that git runs whenever a ref moves. pre-commit renames a script to `.legacy`, and still runs it. */
export function restoreBody(hooks: GitHookName[]): Bytes {
  return `# If another tool has overwritten our check, put it back before the new commit can be pushed.
if [ "$1" = committed ]; then
  for domestique_hook in ${hooks.join(" ")}; do
    domestique_script="\${0%/*}/$domestique_hook"
    [ -f "$domestique_script" ] || continue
    if grep -qsE '${PRE_COMMIT_SCRIPT.source}' "$domestique_script"; then domestique_script="$domestique_script.legacy"; fi
    grep -qs "domestique hook $domestique_hook" "$domestique_script" ||
      ${RESTORE}
  done
fi
`;
}
