// The pre-push check. It says where each finding is, and never what it is.
import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import type { Repository } from "../../git/repository.ts";
import { git } from "../../git/run.ts";
import { builtInPacks } from "../../packs/catalog.ts";
import { PATTERN_FILE, Patterns } from "./old-list.ts";
import { type Addition, readAdditions } from "./outgoing.ts";
import { heldByRemote, type Update } from "./remote.ts";

const MAX_SHOWN = 50;
const TRAILER = /^[\w-]+-by: /i;
const ADVICE = `Take each out of the commit that added it, since a later commit does not hide it, and replace any real credential. If a finding is harmless, add an "allow:" or "skip:" line to ${PATTERN_FILE}.`;

async function patternsOf({ commonDir }: Repository, installs: string[]): Promise<Patterns> {
  const patterns = new Patterns();
  for (const list of installs.map((root) => join(root, PATTERN_FILE))) {
    if (existsSync(list)) patterns.addFile(list);
    else patterns.add((await builtInPacks()).flatMap(({ files }) => files[PATTERN_FILE] ?? []).join(""), list);
  }
  patterns.addFile(join(commonDir, "info", basename(PATTERN_FILE)));
  return patterns;
}

function findingsIn(addition: Addition, patterns: Patterns): string[] {
  if (addition.kind === "message") {
    const rules = TRAILER.test(addition.text) ? [] : patterns.brokenBy(addition.text);
    return rules.map((rule) => `${rule} message:${addition.line}`);
  }
  const { path } = addition;
  const isFile = addition.kind === "file";
  const rules = isFile
    ? [...(patterns.forbids(path) ? ["disallowed file"] : []), ...patterns.brokenBy(path)]
    : patterns.brokenBy(addition.text);
  // The list, and our snapshots of it, would match their own patterns.
  return rules
    .filter((rule) => !patterns.skips(path, rule) && !path.endsWith(PATTERN_FILE))
    .map((rule) => `${rule} ${patterns.masked(path)}${isFile ? "" : `:${addition.line}`}`);
}

function tagMessages(top: string, pushed: Update[]): Addition[] {
  const tags = pushed.filter(({ name }) => name.startsWith("refs/tags/"));
  if (tags.length === 0) return [];
  const format = "--format=%(if)%(taggername)%(then)%(objectname)%00%(contents)%00%(end)";
  const listed = git(top, ["for-each-ref", format, "refs/tags"]).matchAll(/(\w+)\0([^\0]*)\0/g);
  const messages = new Map([...listed].map(([, object, message]) => [object, message]));
  return tags.flatMap(({ name, local }) =>
    (messages.get(local)?.split("\n") ?? []).map(
      (text, index): Addition => ({ kind: "message", commit: name, line: index + 1, text }),
    ),
  );
}

/** Git gives a pre-push hook the remote's name and URL, and lines of local ref, its object, remote ref and its object. */
export async function pushProblems(
  repository: Repository,
  installs: string[],
  remote: string[],
  updates: string,
): Promise<string[]> {
  const { top } = repository;
  const refs = [...updates.matchAll(/ (\w+) (\S+) (\w+)\r?$/gm)].map(([, local = "", name = "", known = ""]) => ({
    local,
    name,
    known,
  }));
  const pushed = refs.filter(({ local }) => /[^0]/.test(local));
  if (pushed.length === 0) return [];
  const patterns = await patternsOf(repository, installs);
  const had = heldByRemote(top, pushed, remote);

  const shown: string[] = [];
  let count = 0;
  const visit = (addition: Addition): void => {
    for (const finding of findingsIn(addition, patterns))
      if (++count <= MAX_SHOWN) shown.push(`BLOCKED: ${finding} in ${addition.commit}`);
  };
  await readAdditions(top, [...pushed.map(({ local }) => local), ...had.map((object) => `^${object}`)], visit);
  tagMessages(top, pushed).forEach(visit);
  if (count === 0) return [];
  const more = count > MAX_SHOWN ? [`…and ${count - MAX_SHOWN} more.`] : [];
  return ["domestique: nothing was pushed, because of disallowed patterns.", ...shown, ...more, ADVICE];
}
