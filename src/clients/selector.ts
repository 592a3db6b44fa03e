// The value of `--platform`.
import { Exit, UserError } from "../platform/errors.ts";
import { CLIENT_GROUPS, CLIENT_IDS, type ClientId, isClientId } from "./index.ts";

export const SELECTOR_WORDS = [...CLIENT_IDS, ...Object.keys(CLIENT_GROUPS)];
export const SELECTOR_HELP = `${CLIENT_IDS.join(", ")}, a list with commas, both (${CLIENT_GROUPS.both.join(" and ")}) or all`;

/** The clients that a value such as `both,copilot` names, in the registry's order. */
export function parseSelector(value: string): ClientId[] {
  const named = value.split(",").flatMap((typed) => {
    const word = typed.trim().toLowerCase();
    if (isClientId(word)) return [word];
    if (word === "both" || word === "all") return CLIENT_GROUPS[word];
    throw new UserError(`--platform takes ${SELECTOR_HELP}, not "${typed}".`, Exit.usage);
  });
  return CLIENT_IDS.filter((id) => named.includes(id));
}

/** The value that names these clients. */
export function formatSelector(ids: ClientId[]): string {
  return ids.join() === CLIENT_GROUPS.both.join() ? "both" : ids.join();
}
