// Which acting parts of packs the user has agreed to. It is kept in git's directory, so a clone brings none with it.
import { join, relative } from "node:path";
import { clonePath } from "../../git/repository.ts";
import { readIfExists } from "../../platform/files.ts";
import { encode } from "../../text/bytes.ts";
import { parseJson } from "../../text/json.ts";
import type { Draft } from "../plan/draft.ts";
import { type Goal, staysInstalled } from "../plan/goal.ts";
import type { Target } from "../target.ts";

/** The digests of the parts that were allowed, by pack. */
export type Consent = Record<string, string[] | undefined>;

/** All the work trees of a clone share it. */
function consentPath({ root, repository, localFolder }: Target): string {
  if (!repository) return join(localFolder, "consent.json");
  return clonePath(repository, "consent", `${encodeURIComponent(`/${relative(repository.top, root)}`)}.json`);
}

/** What cannot be read is no consent. */
export function readConsent(target: Target): Consent {
  const stored = Object.entries(Object(parseJson(readIfExists(consentPath(target)) ?? "")));
  return Object.assign(Object.create(null), Object.fromEntries(stored.filter(([, digests]) => Array.isArray(digests))));
}

/** Stores what this run was granted. Consent leaves with its pack. */
export function planConsent(draft: Draft, target: Target, goal: Goal, granted: Consent = {}): void {
  const packs = goal.clients.filter(staysInstalled).flatMap((client) => client.packs);
  const before = readConsent(target);
  const kept = Object.entries({ ...before, ...granted }).filter(([pack]) => packs.includes(pack));
  const after = JSON.stringify(Object.fromEntries(kept));
  if (after === JSON.stringify(before)) return;
  const path = relative(target.root, consentPath(target));
  draft.write(path, kept.length > 0 ? encode(`${after}\n`) : undefined, { local: true, prunesFolder: true });
}
