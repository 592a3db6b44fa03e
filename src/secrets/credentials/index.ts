import type { Match } from "../match.ts";
import { findAssignments } from "./assignments.ts";
import { findByPosition } from "./positions.ts";
import { findPrivateKeys } from "./private-keys.ts";
import { findTokens } from "./tokens.ts";

/** Credentials are group L-04 of the rule list, so `skip L-04: GLOB` covers these rules too. */
export const CREDENTIALS_GROUP = "L-04";

/** What the built-in rules find in a text, the most specific rules first. */
export function findCredentials(text: string, path: string): Match[] {
  return [
    ...findTokens(text),
    ...findPrivateKeys(text),
    ...findByPosition(text, path),
    ...findAssignments(text, path),
  ].map((match) => ({ ...match, rule: `${CREDENTIALS_GROUP} ${match.rule}` }));
}
