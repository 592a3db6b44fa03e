// The change that the gate is looking at, file by file, and the experiments that can be made with it.
import { parsePatch } from "diff";
import { diffFiles, withholdRule } from "../../agents/review/diff.ts";
import type { Repository } from "../../git/repository.ts";
import { gitAsync } from "../../git/run.ts";
import type { PathRole } from "../../project/path-kinds.ts";
import { roleOf } from "../../project/path-kinds.ts";
import type { Bytes } from "../../text/bytes.ts";
import { encode } from "../../text/bytes.ts";
import type { Change } from "../git/commits.ts";
import { commitOf, readBlobs, storeBlob } from "../git/commits.ts";
import type { Work } from "../git/work.ts";
import type { Coverage, TestResult } from "../results/observation.ts";
import { addCoverage, nameOf } from "../results/observation.ts";
import type { CheckRequest } from "../workspace/checker.ts";
import { shortHash } from "../workspace/files.ts";
import type { Observed } from "../workspace/observed.ts";
import { regressionIn, resultOf } from "../workspace/observed.ts";
import type { Checked, CheckJob } from "./checks.ts";
import { runOn } from "./checks.ts";
import type { Finding, Found } from "./evidence.ts";
import type { Bounds } from "./scope.ts";

export interface GateTask extends Bounds {
  /** Its text. */
  spec?: string;
  /** It changes no behaviour, so its tests may pass on the old code. */
  isRefactor?: boolean;
  /** Commands that must exit 0 on its result. */
  verify?: string[];
}

export interface GateRequest extends Pick<CheckJob, "testbed" | "place" | "mustPassGiven"> {
  repo: Repository;
  /** Where the user is, whose rules say what may not be quoted. */
  folder: string;
  task: GateTask;
  work: Work;
  /** The commit that would land: the work, and perhaps a tick in the plan. */
  commit: string;
  /** Mutants are always tried, and with no sandbox if there is none. */
  mutate?: boolean;
  /** Of earlier rebases of this change, by patch. A proof holds while it adds and removes the same lines. */
  proofs?: Map<string, Promise<Found>>;
  onStep?(step: string): void;
}

export interface Line {
  number: number;
  /** Of a removed line, in the old version. */
  oldNumber?: number;
  text: string;
}

export interface FileChange {
  path: string;
  /** Differs from `path` after a rename. */
  oldPath: string;
  role: PathRole;
  status: "added" | "deleted" | "modified";
  /** Both are empty for a file that is binary, very long, or not to be shown. */
  added: Line[];
  /** Numbered by where they were, among the lines of the new version. */
  removed: Line[];
  isUnread: boolean;
}

export interface Subject extends GateRequest {
  files: FileChange[];
  checked: Checked;
}

const MAX_FILE_LINES = 10_000;

export async function readChangedFiles({
  repo,
  folder,
  work,
}: Pick<GateRequest, "repo" | "folder" | "work">): Promise<FileChange[]> {
  if (work.paths.every((path) => roleOf(path) === "docs")) return [];
  const withhold = await withholdRule(folder, repo.top);
  const diffs = await diffFiles({
    top: repo.top,
    from: work.base,
    to: work.commit,
    withhold,
    maxFileLines: MAX_FILE_LINES,
  });
  return diffs.map(({ path, status, patch, size }) => {
    const [added, removed]: [Line[], Line[]] = [[], []];
    for (const { newStart, oldStart, lines } of parsePatch(patch ?? "").flatMap(({ hunks }) => hunks)) {
      let [number, oldNumber] = [newStart, oldStart];
      for (const line of lines) {
        const text = line.slice(1).replace(/\r$/, "");
        if (line[0] === "+") added.push({ number, text });
        if (line[0] === "-") removed.push({ number, oldNumber, text });
        if (line[0] === "-" || line[0] === " ") oldNumber++;
        if (line[0] === "+" || line[0] === " ") number++;
      }
    }
    return {
      path,
      oldPath: /^renamed from (.*)/s.exec(status)?.[1] ?? path,
      role: roleOf(path),
      status: status === "added" || status === "deleted" ? status : "modified",
      added,
      removed,
      isUnread: patch === undefined || size === "binary",
    };
  });
}

/** The lines that are neither blank nor comments. */
export function codeIn(lines: Line[]): Line[] {
  return lines.filter(({ text }) => !/^\s*(?:$|\/\/|\/\*|\*(?:\s|\/|$)|#(?![[!]|include|define|if))/.test(text));
}

export function testsOf(results: Observed[], commands: string[]): TestResult[] {
  return results.filter(({ command }) => commands.includes(command)).flatMap(({ observation }) => observation.tests);
}

export function coverageOf(results: Observed[]): Coverage {
  const coverage: Coverage = {};
  for (const { observation } of results)
    for (const [path, lines] of Object.entries(observation.coverage)) addCoverage(coverage, path, lines);
  return coverage;
}

/** Where a test is: as its runner says, or else the changed line that has the end of its name. */
export function placeOfTest(test: TestResult, files: FileChange[]): Pick<Finding, "file" | "line" | "test"> {
  const title =
    test.name
      .replace(/\[.*\]$/, "")
      .split(/ > | › |::|\.rs /)
      .at(-1) ?? "";
  // Such as `example.com/lib.TestAdd/small`, or `org.lib.AddTest.adds`.
  const words = [title, title.replace(/^\S*?\.(Test\w*)\/.*$|^\S*\.(\w+)$/, "$1$2")].filter(Boolean);
  for (const { path, role, added, removed } of test.line ? [] : files) {
    const lines = role === "test" && path === (test.file ?? path) ? [...added, ...removed] : [];
    const found = lines.find(({ text }) => words.some((word) => text.includes(word)));
    if (found) return { test: nameOf(test), file: path, line: found.number };
  }
  return { test: nameOf(test), file: test.file, line: test.line };
}

/** Those of `paths` that are ordinary files of a commit, with their content. */
export async function filesAt(
  repo: Repository,
  commit: string,
  paths: string[],
): Promise<Map<string, Change & { text: Bytes }>> {
  const wanted = new Map(paths.map((path) => [encode(path), path]));
  const listing = paths.length > 0 ? await gitAsync(repo.top, ["ls-tree", "-rz", commit], { encoding: "latin1" }) : "";
  const files = [...listing.matchAll(/(\d+) \w+ (\w+)\t([^\0]+)\0/g)].flatMap(([, mode = "", oid = "", path = ""]) =>
    mode.startsWith("100") && wanted.has(path) ? { mode, oid, path } : [],
  );
  const blobs = await readBlobs(
    repo,
    files.map(({ oid }) => oid),
  );
  return new Map(files.map((file) => [wanted.get(file.path) as string, { ...file, text: blobs.get(file.oid) ?? "" }]));
}

/** `commit` with other text in some of its files. */
export async function withTexts(
  repo: Repository,
  commit: string,
  paths: string[],
  change: (old: Bytes, path: string) => Bytes,
): Promise<string> {
  const stored = new Map<Bytes, string>();
  const changes: Change[] = [];
  for (const [path, file] of await filesAt(repo, commit, paths)) {
    const text = change(file.text, path);
    if (text === file.text) continue;
    if (!stored.has(text)) stored.set(text, await storeBlob(repo, text));
    changes.push({ ...file, oid: stored.get(text) as string });
  }
  return commitOf(repo, commit, changes);
}

export interface Experiment {
  results: Observed[];
  /** The tests that fail there, and did not in the results that it is compared with. */
  failed: TestResult[];
  /** Whether anything at all is worse there. */
  isWorse: boolean;
}

/** How c8, nyc, jest, vitest, tap, node:test and pytest-cov fail a run in which every test has passed. */
const MISSES_COVERAGE = /coverage.*(?:threshold|not met|not reached|less than)|incomplete coverage/i;

function withoutCoverageLimit(result: Observed): Observed {
  const { output = "", steppedPast } = result.observation;
  const testsPassed = result.tests?.failed === 0 && result.tests.passed > 0;
  return testsPassed && !steppedPast && MISSES_COVERAGE.test(output) ? { ...result, passed: true } : result;
}

/** Runs the tests on a tree of our own making, and compares them with `usual`. */
export async function experiment(
  job: Pick<CheckJob, "testbed" | "place">,
  request: Pick<CheckRequest, "commit" | "tests" | "logName" | "timeoutSec">,
  usual: Observed[],
): Promise<Experiment> {
  const ran = await runOn(job, { ...request, lints: [], parent: usual, purpose: "experiment" });
  const results = ran.map(withoutCoverageLimit);
  const regressions = results.flatMap((result) => regressionIn(result, resultOf(result.command, usual)) ?? []);
  return { results, failed: regressions.flatMap(({ tests }) => tests), isWorse: regressions.length > 0 };
}

/** No language takes this for a program, so none of it can run. */
const NOT_CODE = ")( this file was broken on purpose, to see whether a check reads it\n";

/** Whether the tests notice when these files are broken. */
export async function probe(
  job: Pick<GateRequest, "repo" | "testbed" | "place" | "commit">,
  tests: string[],
  usual: Observed[],
  paths: string[],
): Promise<boolean> {
  // A line that Go reads before it parses anything decides whether the file is built at all.
  const broken = (old: Bytes): Bytes => `${/^\/\/go:build .*\n/m.exec(old)?.[0].concat("\n") ?? ""}${NOT_CODE}`;
  const commit = await withTexts(job.repo, job.commit, paths, broken);
  return (await experiment(job, { commit, tests, logName: `probe-${shortHash(paths).slice(0, 4)}` }, usual)).isWorse;
}
