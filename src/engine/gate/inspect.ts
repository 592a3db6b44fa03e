// Judges a change by its two trees alone: which paths it touches, and what it puts there.

import { posix } from "node:path";
import type { Repository } from "../../git/repository.ts";
import { gitAsync, nulSeparated } from "../../git/run.ts";
import { listed } from "../../platform/output.ts";
import { isClientConfig } from "../../project/own-paths.ts";
import { hasCredentialsName, isFixture, isSourceCode } from "../../secrets/paths.ts";
import { STATE_FOLDER_NAME } from "../../state/folders.ts";
import { type Bytes, decode } from "../../text/bytes.ts";
import { matcher } from "../../text/globs.ts";
import { isTrackerPath } from "../../trackers/index.ts";
import { type Change, changesBetween, Mode } from "../git/commits.ts";
import { scopeMatcher, scopeNames } from "./paths.ts";
import type { AttemptFailure, GateTask, TreeRange } from "./task.ts";

export const MAX_FILE_BYTES = 10 * 2 ** 20;
export const TOO_LARGE = "file over 10 MiB";

/** A rule that a change breaks. */
export interface ChangeProblem {
  reason: string;
  paths: string[];
  /** What to show in place of the paths, such as the lines of a secret. */
  details?: string[];
  /** The file holds good work too, so the worker mends it. Otherwise its change is taken back whole. */
  mendInPlace?: boolean;
}

/** What grants permissions, or tells the gate what to check. Changing it is a person's decision. */
function isSettings(path: string): boolean {
  return isClientConfig(path) || isTrackerPath(path) || path.split("/").includes(STATE_FOLDER_NAME);
}

/** `exempt` paths break no rule, whatever the change does to them. */
export async function inspectChange(
  repo: Repository,
  task: GateTask,
  range: TreeRange,
  exempt: string[] = [],
): Promise<{ changes: Change[]; problems: ChangeProblem[] }> {
  const changes = await changesBetween(repo, range.from, range.to);
  if (changes.length === 0) return { changes, problems: [] };
  const paths = changes.map(({ path }) => decode(path));
  const isForbidden = matcher(task.forbidden, { below: true });
  const inScope = scopeMatcher(task);
  const isUnnamed = (path: string): boolean => !scopeNames(task, path);
  const allowed = paths.filter((path) => inScope(path) && !isForbidden(path));
  const [links, large, secrets] = await Promise.all([
    escapingLinks(repo, range.to, changes),
    newlyLarge(repo, range.from, changes),
    addedSecrets(repo, task, range, paths),
  ]);
  const problems: ChangeProblem[] = [
    { reason: "forbidden path", paths: paths.filter(isForbidden) },
    { reason: "out of scope", paths: paths.filter((path) => !inScope(path) && !isForbidden(path)) },
    {
      reason: "settings of a client or of domestique, which the scope does not name",
      paths: allowed.filter(isSettings).filter(isUnnamed),
    },
    { reason: "nested repository or submodule", paths: paths.filter((_, at) => changes[at]?.mode === Mode.repository) },
    { reason: "link that points out of the repository", paths: links },
    { reason: TOO_LARGE, paths: large.filter(isUnnamed) },
    ...secrets,
  ];
  for (const problem of problems) problem.paths = problem.paths.filter((path) => !exempt.includes(path));
  return { changes, problems: problems.filter((problem) => problem.paths.length > 0) };
}

/** The failure that `problems` amount to, or that an empty change does. */
export function refusal(task: GateTask, changes: Change[], problems: ChangeProblem[]): AttemptFailure | undefined {
  if (problems.length === 0) {
    const isEmpty = changes.length === 0 && !task.allowEmpty;
    return isEmpty ? { kind: "empty", reason: "empty change: the worker changed nothing", keepWork: false } : undefined;
  }
  const takenBack = new Set(problems.flatMap(({ paths, mendInPlace }) => (mendInPlace ? [] : paths)));
  return {
    kind: "scope",
    reason: problems.map(({ reason, paths, details }) => `${reason}: ${listed(details ?? paths)}`).join("; "),
    keepWork: true,
    kept: takenBack.size > 0 ? changes.filter(({ path }) => !takenBack.has(decode(path))) : undefined,
  };
}

/** The size of each object, which is named by its id or as `tree:path`. NaN for one that does not exist. */
async function sizesOf(repo: Repository, names: string[]): Promise<number[]> {
  const input = names.map((name) => `${name.replaceAll("\n", " ")}\n`).join("");
  const output = input && (await gitAsync(repo.top, ["cat-file", "--batch-check=%(objectsize)"], { input }));
  return output.split("\n").map(Number);
}

async function addedSecrets(
  repo: Repository,
  task: GateTask,
  { from, to }: TreeRange,
  paths: string[],
): Promise<ChangeProblem[]> {
  const { loadScanner, describeFinding } = await import("../../secrets/scanner.ts");
  // A scope that names a source file asks for code, and not for a key in it.
  const findings = loadScanner(repo.top)
    .scanChange(repo.top, from, to)
    .filter(({ path }) => isSourceCode(path) || !scopeNames(task, path));
  // Most .npmrc files hold no token, and tests keep certificates. The content of both is still scanned.
  const suspects = paths.filter(
    (path) =>
      hasCredentialsName(path) &&
      !path.endsWith(".npmrc") &&
      !isFixture(`${posix.dirname(path)}/`) &&
      !scopeNames(task, path),
  );
  const before = await sizesOf(
    repo,
    suspects.map((path) => `${from}:${path}`),
  );
  const files = [
    ...suspects.filter((_, at) => Number.isNaN(before[at])),
    ...findings.filter(({ line }) => line === undefined).map(({ path }) => path),
  ];
  const lines = findings.filter(({ path }) => !files.includes(path));
  const details = lines.map((finding) => `${describeFinding(finding)} (id ${finding.id})`);
  return [
    { reason: "file that may hold secrets", paths: [...new Set(files)] },
    { reason: "secret", paths: lines.map(({ path }) => path), details, mendInPlace: true },
  ];
}

/** Files over the limit, apart from those that were over it already. */
async function newlyLarge(repo: Repository, from: string, changes: Change[]): Promise<string[]> {
  const files = changes.filter(({ mode }) => mode.startsWith("100"));
  const sizes = await sizesOf(
    repo,
    files.map(({ oid }) => oid),
  );
  const large = files.filter((_, at) => (sizes[at] ?? 0) > MAX_FILE_BYTES).map(({ path }) => decode(path));
  const before = await sizesOf(
    repo,
    large.map((path) => `${from}:${path}`),
  );
  return large.filter((_, at) => !((before[at] ?? 0) > MAX_FILE_BYTES));
}

async function escapingLinks(repo: Repository, tree: string, changes: Change[]): Promise<string[]> {
  const changed = changes.filter(({ mode }) => mode === Mode.link);
  if (changed.length === 0) return [];
  const read = (args: string[]): Promise<Bytes> => gitAsync(repo.top, args, { encoding: "latin1" });
  const entries = nulSeparated(await read(["ls-tree", "-rz", tree])).filter((entry) => entry.startsWith(Mode.link));
  const oids = new Map(entries.map((entry) => [entry.replace(/.*?\t/s, ""), entry.split(/\s/)[2] as string]));
  const targetOf = async (path: Bytes): Promise<Bytes | undefined> => {
    const oid = oids.get(path);
    return oid && read(["cat-file", "blob", oid]);
  };
  const escaping: string[] = [];
  for (const { path } of changed) if (await leavesRepo(path, targetOf)) escaping.push(decode(path));
  return escaping;
}

/** Follows a link step by step, since `..` after another link may climb higher than it seems to. */
async function leavesRepo(link: Bytes, targetOf: (path: Bytes) => Promise<Bytes | undefined>): Promise<boolean> {
  const reached: Bytes[] = [];
  const ahead = link.split("/");
  for (let hops = 0; ahead.length > 0 && hops < 40; ) {
    const name = ahead.shift() as Bytes;
    if (name.toLowerCase() === ".git" || (name === ".." && reached.pop() === undefined)) return true;
    if (["", ".", ".."].includes(name)) continue;
    const target = await targetOf([...reached, name].join("/"));
    if (target === undefined) reached.push(name);
    else if (target.startsWith("/")) return true;
    else {
      ahead.unshift(...target.split("/"));
      hops++;
    }
  }
  return false;
}
