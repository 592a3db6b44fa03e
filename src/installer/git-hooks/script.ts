// Our block in a git hook's script. Several installs may share it, so it names each one's folder.

import { type GitHook, WIDER_PATH } from "../../hooks/wiring.ts";
import type { Bytes } from "../../text/bytes.ts";
import { bodyWithoutNotes, CREATED, withHashBlock } from "../../text/hash-block.ts";
import { type Block, HASH_MARKERS, renderBlock } from "../../text/markers.ts";

const SHEBANG = "#!/bin/sh\n";
export const CREATED_FOLDER = "# domestique created this folder.\n";
const OWN_NAME = /basename\W+(?:0|PROGRAM_NAME|__file__|__filename|sys\.argv|process\.argv)/i;
const SHELL_SHEBANG = /^#!.*\b(?:ba|da|z|k|a)?sh\b.*\n/;
/** The name that a hook takes when it cannot hold our block, and runs after it. Node would refuse a new extension. */
export const SET_ASIDE_SUFFIX = "-before-domestique";
const CHAIN = `if [ -x "$0${SET_ASIDE_SUFFIX}" ]; then exec "$0${SET_ASIDE_SUFFIX}" "$@"; fi\n`;

/** Folders are percent-encoded, which leaves nothing that a shell acts on between double quotes. */
export function hookCommand(hook: GitHook, folders: string[]): string {
  const options = folders.map((folder) => ` --in="${folder.split("/").map(encodeURIComponent).join("/")}"`);
  return `domestique hook ${hook}${folders.join() === "." ? "" : options.join("")}`;
}

export function foldersIn(block: Block | undefined): string[] {
  const named = [...(block?.body ?? "").matchAll(/--in="([^"]*)"/g)].map(([, folder = ""]) =>
    decodeURIComponent(folder),
  );
  return block && named.length === 0 ? ["."] : named;
}

function bodyFor(hook: GitHook, folders: string[]): Bytes {
  const command = `${WIDER_PATH} ${hookCommand(hook, folders)}`;
  // Git gives the refs once, on standard input, and the rest of the script may want them too.
  const check =
    hook === "pre-commit"
      ? [`  ${command} || exit 1`]
      : [
          "  domestique_refs=$(cat)",
          `  printf '%s\\n' "$domestique_refs" | ${command} -- "$@" || exit 1`,
          '  [ -z "$domestique_refs" ] || exec <<DOMESTIQUE_REFS',
          "$domestique_refs",
          "DOMESTIQUE_REFS",
        ];
  const missing = `  echo "domestique is not installed, so its ${hook} check was skipped." >&2`;
  return [`if (${WIDER_PATH}; command -v domestique >/dev/null); then`, ...check, "else", missing, "fi", ""].join("\n");
}

export function canHoldBlock(script: Bytes): boolean {
  return !script.includes("\0") && (!script.startsWith("#!") || SHELL_SHEBANG.test(script));
}

/** One script may serve every hook, as overcommit's does, and then fails under another name. */
export function readsOwnName(script: Bytes): boolean {
  return OWN_NAME.test(script);
}

/** The script with our block first, since the user's own lines may end in `exit` or `exec`. */
export function withCheck(
  script: Bytes | undefined,
  block: Block | undefined,
  hook: GitHook,
  folders: string[],
  ownsFolder = block?.body.includes(CREATED_FOLDER),
): Bytes | undefined {
  const body = (ownsFolder ? CREATED_FOLDER : "") + bodyFor(hook, folders);
  if (block) return body === bodyWithoutNotes(block) ? script : withHashBlock(script, block, body);
  if (script === undefined) return SHEBANG + renderBlock(CREATED + body, HASH_MARKERS, "\n");
  const shebang = SHELL_SHEBANG.exec(script)?.[0] ?? "";
  return shebang + renderBlock(body, HASH_MARKERS, "\n") + script.slice(shebang.length);
}

export function chainingScript(hook: GitHook, folders: string[]): Bytes {
  return withCheck(undefined, undefined, hook, folders) + CHAIN;
}

/** Undefined if nothing of the user's is left. */
export function withoutCheck(script: Bytes, block: Block): Bytes | undefined {
  const rest = script.slice(0, block.start) + script.slice(block.end);
  const isOurs = block.body.includes(CREATED) && rest.replaceAll("\r", "").replace(CHAIN, "") === SHEBANG;
  return isOurs ? undefined : rest;
}
