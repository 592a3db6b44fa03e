// The pre-push check. It says where each finding is, and never what it is.
import type { Repository } from "../../git/repository.ts";
import { git } from "../../git/run.ts";
import { requireGitVersion } from "../../git/version.ts";
import { scanCommits, scanMessage } from "../../secrets/history.ts";
import { FindingList } from "../../secrets/report.ts";
import { Scanner, type SecretFinding } from "../../secrets/scanner.ts";
import { listsForPush } from "./lists.ts";
import { heldByRemote, type RefUpdate } from "./remote.ts";

const ADVICE =
  "Otherwise take it out of the commit that added it, since a later commit does not hide it, and replace any real credential.";

/** Git gives the hook a line for each ref: the local name and object, then the remote's name and object. */
function readUpdates(input: string): RefUpdate[] {
  const lines = [...input.matchAll(/ (\w+) (\S+) (\w+)\r?$/gm)];
  const updates = lines.map(([, local = "", name = "", known = ""]) => ({ local, name, known }));
  // A ref that is being deleted has an object of zeros.
  return updates.filter(({ local }) => /[^0]/.test(local));
}

/** The findings in what `git log` does not show: a tag's message, and a file or tree that a tag points to. */
function scanObject(scanner: Scanner, top: string, type: string, object: string): SecretFinding[] {
  if (type === "tree") return scanner.scanChange(top, git(top, ["mktree"], { input: "" }).trim(), object);
  if (type === "blob") return scanner.scanText(git(top, ["cat-file", "blob", object]));
  if (type !== "tag") return [];
  const tag = git(top, ["cat-file", "tag", object]);
  const [, target = "", targetType = ""] = /^object (\w+)\ntype (\w+)/.exec(tag) ?? [];
  return [...scanMessage(scanner, tag.slice(tag.indexOf("\n\n") + 2)), ...scanObject(scanner, top, targetType, target)];
}

/** `roots` are the installs that have the gate. `remote` is the remote's name and URL, as git gives them. */
export async function pushProblems(
  repository: Repository,
  roots: string[],
  remote: string[],
  input: string,
): Promise<string[]> {
  const { top } = repository;
  const updates = readUpdates(input);
  if (updates.length === 0) return [];
  requireGitVersion();
  const tips = updates.map(({ local }) => local);
  const scanner = new Scanner(await listsForPush(repository, roots, tips));
  const findings = new FindingList();

  const held = heldByRemote(top, updates, remote).map((object) => `^${object}`);
  await scanCommits(scanner, top, [...tips, ...held], (finding) => findings.add(finding));
  const types = git(top, ["cat-file", "--batch-check=%(objecttype)"], { input: `${tips.join("\n")}\n` }).split("\n");
  for (const [index, { name, local, known }] of updates.entries()) {
    const isNewName = !/[^0]/.test(known);
    const inName = isNewName
      ? scanner.scanText(name).map((finding) => ({ ...finding, path: "name", line: undefined }))
      : [];
    for (const finding of [...inName, ...scanObject(scanner, top, types[index] ?? "", local)])
      findings.add({ ...finding, commit: scanner.mask(name) });
  }
  if (findings.count === 0) return [];
  return ["domestique: nothing was pushed, because of disallowed patterns.", ...findings.lines("BLOCKED"), ADVICE];
}
