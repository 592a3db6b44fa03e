// Our section in the repository's config file. It has no markers, since git moves and deletes comments there.
import type { Bytes } from "../../text/bytes.ts";
import type { Write } from "../plan/plan.ts";

/** The condition always holds. In a plain `[include]`, `git config` would add the user's own paths to our section. */
const HEADER = '[includeIf "gitdir:/"]\n';
const SECTION = /^\[includeIf "gitdir:\/"\]\r?\n((?:[ \t]*path = .*\/domestique\/hooks\/config"?\r?\n)+)/m;

/** The `path = …` lines of our section. */
function includesIn(config: Bytes | undefined): Bytes {
  return SECTION.exec(config ?? "")?.[1] ?? "";
}

/** The config with these lines in our section, which has to follow every `hooksPath`. No lines take it out. */
export function withIncludes(config: Bytes, lines: Bytes): Bytes {
  const found = SECTION.exec(config);
  if (found && !/^\s*hooksPath/im.test(config.slice(found.index)))
    return config.replace(SECTION, () => lines && HEADER + lines);
  const rest = config.replace(SECTION, "");
  return lines ? `${rest}${/[^\n]$/.test(rest) ? "\n" : ""}${HEADER}${lines}` : rest;
}

/** Whether a write is to our section. Git changes the rest of the file often, so an undo puts back only the section. */
export function changesIncludes({ real, before, after }: Write): boolean {
  return real.endsWith("/config") && includesIn(before) !== includesIn(after);
}

export function rebaseIncludes({ after }: Write, current: Bytes | undefined): Bytes {
  return withIncludes(current ?? "", includesIn(after));
}
