// Which rule lists judge a push. What is pushed decides, since any branch may be checked out.
import { join, relative } from "node:path";
import type { Repository } from "../../git/repository.ts";
import { git } from "../../git/run.ts";
import { builtInPacks } from "../../packs/catalog.ts";
import { parseRuleList, privateList, projectList, RULE_LIST, type RuleList } from "../../secrets/rule-list.ts";

/** The list as the pack installs it. */
export async function defaultListText(): Promise<string> {
  return (await builtInPacks()).flatMap(({ files }) => files[RULE_LIST] ?? []).join("");
}

/** The blob of the file at `path` in each of these commits, or undefined where there is none. */
function blobsAt(top: string, commits: string[], path: string): (string | undefined)[] {
  const input = commits.map((commit) => `${commit}:${path}\n`).join("");
  const answers = git(top, ["cat-file", "--batch-check=%(objecttype) %(objectname)", "--follow-symlinks"], { input });
  // A link that leads nowhere is answered in two lines.
  const lines = answers.replace(/^(dangling|symlink|loop|notdir) \d+\n/gm, "$1 ").split("\n");
  return commits.map((_, index) => /^blob (\w+)$/.exec(lines[index] ?? "")?.[1]);
}

/** Another branch's list may forbid more, but its `allow:` and `skip:` lines say nothing about this push. */
function withoutExceptions(list: RuleList): RuleList {
  return { ...list, allowed: [], skips: () => false };
}

async function listsOf(repository: Repository, root: string, tips: string[]): Promise<RuleList[]> {
  const { top } = repository;
  const folder = relative(top, root);
  const path = join(folder, RULE_LIST);
  const [atHead, ...atTips] = blobsAt(top, ["HEAD", ...tips], path);
  const blobs = [...new Set(atTips)].filter((blob) => blob !== undefined);
  const pushed = blobs.map((blob) => {
    const source = `the committed ${path}`;
    return parseRuleList(git(top, ["cat-file", "blob", blob]), source, folder);
  });
  const onDisk = projectList(root, repository);
  if (!onDisk) {
    const isAlwaysThere = atTips.every((blob) => blob !== undefined);
    return isAlwaysThere ? pushed : [...pushed, parseRuleList(await defaultListText(), path, folder)];
  }
  const isEditOfPushed = blobs.length === 0 || atTips.includes(atHead);
  return [...pushed, isEditOfPushed ? onDisk : withoutExceptions(onDisk)];
}

/** For each install: the list in each pushed tip, and the one on disk or else the default. Then the private list. */
export async function listsForPush(repository: Repository, roots: string[], tips: string[]): Promise<RuleList[]> {
  const lists = await Promise.all(roots.map((root) => listsOf(repository, root, tips)));
  return [...lists.flat(), ...privateList(repository)];
}
