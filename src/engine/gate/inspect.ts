// Judges a change by its two trees alone: which paths it touches, and what it puts there.
import { posix } from "node:path";
import type { Repository } from "../../git/repository.ts";
import { gitAsync, nulSeparated } from "../../git/run.ts";
import { isClientConfig } from "../../project/own-paths.ts";
import { isKind } from "../../project/path-kinds.ts";
import { hasCredentialsName, isFixture, isSourceCode } from "../../secrets/paths.ts";
import { STATE_FOLDER_NAME } from "../../state/folders.ts";
import { type Bytes, decode } from "../../text/bytes.ts";
import { matcher } from "../../text/globs.ts";
import { isTrackerPath } from "../../trackers/index.ts";
import { type Change, Mode, pathsIn } from "../git/commits.ts";
import type { Work } from "../git/work.ts";
import { changesOf } from "../git/work.ts";
import type { Finding } from "./evidence.ts";
import { refusal } from "./evidence.ts";
import type { Bounds } from "./scope.ts";
import { scopeMatcher, scopeNames } from "./scope.ts";

export const MAX_FILE_BYTES = 10 * 2 ** 20;
export const TOO_LARGE = "file over 10 MiB";

/** What grants permissions, or tells the gate what to check. Changing it is a person's decision. */
function isSettings(path: string): boolean {
  return isClientConfig(path) || isTrackerPath(path) || path.split("/").includes(STATE_FOLDER_NAME);
}

export async function inspectWork(repo: Repository, bounds: Bounds, work: Work): Promise<Finding[]> {
  const { paths } = work;
  if (paths.length === 0)
    return bounds.allowEmpty ? [] : [{ kind: "empty", summary: "empty change: the worker changed nothing" }];
  const isForbidden = matcher(bounds.forbidden, { below: true });
  const inScope = scopeMatcher(bounds);
  const isUnnamed = (path: string): boolean => !scopeNames(bounds, path);
  const allowed = paths.filter((path) => inScope(path) && !isForbidden(path));
  const changes = await changesOf(repo, work);
  const [links, large, secrets] = await Promise.all([
    escapingLinks(repo, work.commit, changes),
    newlyLarge(repo, work.base, changes),
    addedSecrets(repo, bounds, work),
  ]);
  return [
    refusal("forbidden path", paths.filter(isForbidden)),
    refusal(
      "out of scope",
      paths.filter((path) => !inScope(path) && !isForbidden(path)),
    ),
    refusal(
      "settings of a client or of domestique, which the scope does not name",
      bounds.isByPerson ? [] : allowed.filter(isSettings).filter(isUnnamed),
    ),
    refusal(
      "the settings of CI, which a task from an issue, a comment or a log may not change",
      bounds.isUntrusted ? allowed.filter((path) => isKind("ci", path)) : [],
    ),
    refusal(
      "nested repository or submodule",
      pathsIn(changes.filter(({ mode }) => mode === Mode.repository && !bounds.isByPerson)),
    ),
    refusal("link that points out of the repository", links),
    refusal(TOO_LARGE, large.filter(isUnnamed)),
    secrets,
  ].flat();
}

/** The size of each object, which is named by its id or as `tree:path`. NaN for one that does not exist. */
async function sizesOf(repo: Repository, names: string[]): Promise<number[]> {
  const input = names.map((name) => `${name.replaceAll("\n", " ")}\n`).join("");
  const output = input && (await gitAsync(repo.top, ["cat-file", "--batch-check=%(objectsize)"], { input }));
  return output.split("\n").map(Number);
}

async function addedSecrets(
  repo: Repository,
  bounds: Bounds,
  { base: from, commit: to, paths }: Work,
): Promise<Finding[]> {
  const { loadScanner, describeFinding } = await import("../../secrets/scanner.ts");
  // A scope that names a source file asks for code, and not for a key in it.
  const findings = loadScanner(repo.top)
    .scanChange(repo.top, from, to)
    .filter(({ path }) => isSourceCode(path) || !scopeNames(bounds, path));
  // Most .npmrc files hold no token, and tests keep certificates. The content of both is still scanned.
  const suspects = paths.filter(
    (path) =>
      hasCredentialsName(path) &&
      !path.endsWith(".npmrc") &&
      !isFixture(`${posix.dirname(path)}/`) &&
      !scopeNames(bounds, path),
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
  // A file with a secret on one line holds good work too, so the worker mends it.
  return [
    ...refusal("file that may hold secrets", [...new Set(files)]),
    ...refusal("secret", details, { takeBack: [], file: lines[0]?.path, line: lines[0]?.line }),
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

/** The same for work that was just captured. One that lost its only file to a refusal is not called empty as well. */
export async function inspectCaptured(
  repo: Repository,
  bounds: Bounds,
  work: Work,
  refusals: Finding[],
): Promise<Finding[]> {
  return [
    ...refusals,
    ...(await inspectWork(repo, { ...bounds, allowEmpty: bounds.allowEmpty || refusals.length > 0 }, work)),
  ];
}
