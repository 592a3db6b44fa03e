// Finds the changed source that no check reads. Coverage tells where there is some, and otherwise a probe does.
import { posix } from "node:path";
import { isWithin } from "../../platform/files.ts";
import type { ProjectCommands } from "../../project/stacks/commands.ts";
import { foldersOf } from "../git/commits.ts";
import type { Observed } from "../workspace/observed.ts";
import type { Found } from "./evidence.ts";
import type { FileChange, GateRequest, Subject } from "./subject.ts";
import { coverageOf, probe } from "./subject.ts";

export interface ReachJob extends Pick<GateRequest, "repo" | "testbed" | "place" | "commit"> {
  /** The commands that run tests, and their results on `commit`. */
  tests: string[];
  results: Observed[];
}

const MAX_PROBES = 6;

function languageOf(path: string): string {
  return posix
    .extname(path)
    .replace(/^\.[cm]?[jt]sx?$/, ".js")
    .replace(/^\.(?:cc|cpp|cxx|h|hpp)$/, ".c");
}

/** Files of one language, in one folder at the top of one package, are taken to be read alike. */
function groupOf(path: string, { checks, suite, unchecked = [] }: ProjectCommands): string {
  const packages = [...checks, ...suite, ...unchecked].flatMap(({ folder }) =>
    folder && isWithin(path, folder) ? `${folder}/` : [],
  );
  const [inPackage = ""] = packages.sort((a, b) => b.length - a.length);
  return `${inPackage}${/^[^/]+\//.exec(path.slice(inPackage.length))?.[0] ?? ""}*${languageOf(path)}`;
}

/** Those of `paths` that the tests are not seen to load. Undefined if no test ran, and so none needs a probe. */
function notSeenLoaded({ tests, results }: ReachJob, paths: string[]): string[] | undefined {
  const ofTests = results.filter(({ command }) => tests.includes(command));
  if (ofTests.every(({ tests: counts }) => counts && counts.passed + counts.failed === 0)) return undefined;
  const coverage = coverageOf(ofTests);
  return paths.filter((path) => !(path in coverage));
}

/** The files of each group that the tests do not miss when it is broken. The last probe takes all that are left. */
async function unreadAmong(job: ReachJob, groups: string[][]): Promise<string[]> {
  const batches = [...groups.slice(0, MAX_PROBES - 1), groups.slice(MAX_PROBES - 1).flat()];
  const unread: string[][] = [];
  for (const files of batches.filter((it) => it.length > 0 && !job.testbed.isInPlace))
    if (!(await probe(job, job.tests, job.results, files))) unread.push(files);
  return unread.flat();
}

/** Those of `paths`, which were in doubt before, that no check reads even now. A test of one does not clear another. */
export async function uncheckedAmong(job: ReachJob, paths: string[]): Promise<string[]> {
  const unknown = notSeenLoaded(job, paths);
  if (!unknown) return paths;
  const unread = await unreadAmong(job, [unknown]);
  const eachAlone = unknown.map((path) => [path]);
  return unread.length > 0 || unknown.length === 1 ? unread : unreadAmong(job, eachAlone);
}

/** `isShown` means that the tests have just failed without the change. */
async function uncheckedSources(job: ReachJob, sources: FileChange[], isShown: boolean): Promise<string[]> {
  const { reached } = job.testbed;
  const paths = sources.map(({ path }) => path);
  const unknown = notSeenLoaded(job, paths);
  if (!unknown) return paths;
  const commands = await job.testbed.commandsAt(job.commit);
  const isExplained =
    isShown && unknown.length === paths.length && new Set(paths.map((it) => groupOf(it, commands))).size === 1;
  const added = new Set(sources.flatMap(({ path, status }) => (status === "added" ? path : [])));
  // A build may have to be told of each new file, so what is known of its neighbours says nothing of one.
  const keyOf = (path: string): string => `${added.has(path) ? "new " : ""}${groupOf(path, commands)}`;
  const toProbe = isExplained ? [] : unknown.filter((path) => !reached.has(keyOf(path)));
  const groups = [...new Set(toProbe.map(keyOf))].map((key) => toProbe.filter((path) => keyOf(path) === key));
  const unread = await unreadAmong(job, groups);
  const doubtful = new Set([...unread, ...groups.slice(MAX_PROBES - 1).flat()]);
  for (const path of unknown) if (!doubtful.has(path)) reached.add(groupOf(path, commands));
  return unread;
}

export async function reachOf(subject: Subject, isShown: boolean): Promise<Found> {
  const sources = subject.files.filter(({ role, status }) => role === "source" && status !== "deleted");
  const unchecked = await uncheckedSources({ ...subject, ...subject.checked }, sources, isShown);
  return { findings: unchecked.map((file) => ({ kind: "unchecked-path", file, summary: `no check reads ${file}` })) };
}

/** Paths as a headline names them: a folder stands for its files, as in `web/`, unless checked files lie there too. */
export function areasOf(unchecked: string[], checked: string[]): string[] {
  const shared = new Set(checked.flatMap(foldersOf));
  const areaOf = (path: string): string => {
    const folder = foldersOf(path).find((it) => !shared.has(it));
    return folder ? `${folder}/` : path;
  };
  return [...new Set(unchecked.map(areaOf))];
}
