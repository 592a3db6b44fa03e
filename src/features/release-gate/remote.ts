// What a remote has already, and so needs no scan. Only this remote counts: another may be private where this one is public.
import { git } from "../../git/run.ts";

/** A ref that is being pushed: its name on the remote, the object that it gets, and the one that it has there now. */
export interface RefUpdate {
  name: string;
  local: string;
  known: string;
}

function byRef(listing: string): Map<string, string> {
  return new Map([...listing.matchAll(/^(\w+)\s(\S+)$/gm)].map(([, object = "", name = ""]) => [name, object]));
}

/** The remote's branches as they were last fetched, by their names there. */
function lastFetched(top: string, remote: string): Map<string, string> {
  const prefix = `refs/remotes/${remote}/`;
  const listing = git(top, ["for-each-ref", "--format=%(objectname) %(refname)", prefix]);
  return byRef(listing.replaceAll(` ${prefix}`, " refs/heads/"));
}

function presentHere(top: string, objects: string[]): string[] {
  const input = objects.map((object) => `${object}\n`).join("");
  return git(top, ["cat-file", "--batch-check=%(objectname)"], { input }).match(/^\w+$/gm) ?? [];
}

export function heldByRemote(top: string, updates: RefUpdate[], [remote = "", url = remote]: string[]): string[] {
  const fetched = lastFetched(top, remote);
  const known = updates.map((update) => update.known);
  if (updates.every((update) => fetched.get(update.name) === update.known)) return [...fetched.values()];

  // After `git remote set-url`, or with a push URL of its own, what was fetched came from another repository.
  const actual = byRef(
    url ? git(top, ["ls-remote", "--heads", "--tags", "--", url], { allow: [128], asUser: true }) : "",
  );
  const present = new Set(presentHere(top, [...known, ...actual.values()]));
  // A branch that others have moved on since still holds what we fetched of it.
  const hasMovedOn = (name: string): boolean =>
    actual.has(name) && !present.has(actual.get(name) ?? "") && !updates.some((update) => update.name === name);
  return [...present, ...[...fetched].filter(([name]) => hasMovedOn(name)).map(([, object]) => object)];
}
