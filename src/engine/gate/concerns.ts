// Finds what makes a passing check prove less: tests that are deleted or skipped, and changes to what the check runs.
// Each may be right, so it is no failure. It is a concern, which a reviewer must be told of and pass.
import { posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Repository } from "../../git/repository.ts";
import { gitAsync, nulSeparated } from "../../git/run.ts";
import { isKind } from "../../project/path-kinds.ts";
import type { ProjectCommands } from "../../project/stacks/commands.ts";
import { readBlobs } from "../git/commits.ts";
import type { FileVersions } from "./check-inputs.ts";
import { checkInputs } from "./check-inputs.ts";
import type { Finding } from "./evidence.ts";
import { findingsFor } from "./evidence.ts";

const COMMENT = /^[ \t]*(?:\/\/|#(?![[!])).*$|^[ \t]*\/\*[\s\S]*?\*\//gm;

export const TEST_CASE: RegExp =
  /(?<![\w.$])(?:it|test|specify)(?:\.\w+)*\s*[(`]|^\s*(?:async )?def test|^func (?:Test|Example|Fuzz)\w*\(|#\[(?:\w+::)?test\b|@Test\b|^\s*(?:it|test) ["']/gm;
export const ASSERTION: RegExp =
  /\bassert\w*|\bexpect(?:TypeOf)?\s*[(<]|\.expect\(\d|\.should\b|\bpytest\.raises\b|\bt\.(?:Error|Fatal|Fail|is|equal|deepEqual|ok|true|throws)|\brequire\.[A-Z]/g;
const SKIP = new RegExp(
  [
    String.raw`\b(?:it|test|describe|suite|context|this|t|ctx)(?:\.\w+)*\.(?:skip|skipIf|runIf|only|todo|fails|failing|fixme)\b`,
    String.raw`(?<![\w.])(?:xit|xtest|xdescribe|fit|fdescribe)\s*\(\s*["'\x60]|["'\x60],\s*\{[^{}]*\b(?:skip|only|todo)\s*:`,
    String.raw`\b(?:mark|pytest|unittest)\.(?:skip|xfail|importorskip|expectedFailure)|@skip|\bskipTest\b|\bSkipTest\b|__test__\s*=\s*False`,
    String.raw`#\[ignore|#\[cfg\(any\(\)\)|\b[tb]\.Skip(?:f|Now)?\(|@(?:Disabled|Ignore)\b`,
  ].join("|"),
  "gm",
);
/** Ends a test file early, and under some runners all the others too. */
const EARLY_EXIT = /\b(?:process\.exit|os\.Exit|os\._exit|sys\.exit)\(0?\)|\bexit 0\b/g;
const TOP_LEVEL_EXIT = /^(?:process\.exit|os\._exit)\(0?\)/gm;
const GO_BUILD_TAG = /^\/\/go:build .*/m;

/** Two trees, or commits: before a change and after it. */
interface TreeRange {
  from: string;
  to: string;
}

function isTest(path: string): boolean {
  return isKind("code", path) && isKind("test", path);
}

/** Rust keeps unit tests at the end of the file that they test. */
function testCode(path: string, text = ""): string {
  const inline = path.endsWith(".rs") ? (/#\[(?:cfg\(test\)|(?:\w+::)?test)[\s\S]*/.exec(text)?.[0] ?? "") : "";
  return (isTest(path) ? text : inline).replace(COMMENT, "");
}

/** Such as "it deletes the test file a.test.js". */
function concern(what: string, files: FileVersions[]): Finding[] {
  return findingsFor(files, ({ oldPath: file }) => ({ kind: "weakened-tests", file, summary: `it ${what} ${file}` }));
}

function weakenedTests(files: FileVersions[]): Finding[] {
  const growth = (pattern: RegExp, { path, oldPath, before, after }: FileVersions): number =>
    (testCode(path, after).match(pattern)?.length ?? 0) - (testCode(oldPath, before).match(pattern)?.length ?? 0);
  // A test that is renamed from a.test.js to a.test.js.off or a.js no longer runs.
  const kindOf = (path: string): unknown[] => [isTest(path), isTest(posix.basename(path))];
  const deleted = files.filter(
    (it) => isTest(it.oldPath) && (it.after === undefined || !isDeepStrictEqual(kindOf(it.path), kindOf(it.oldPath))),
  );
  const isDeleted = new Set(deleted);
  const rest = files.filter((it) => !isDeleted.has(it));
  const gainsBuildTag = ({ path, before, after = "" }: FileVersions): boolean =>
    path.endsWith("_test.go") &&
    before !== undefined &&
    GO_BUILD_TAG.exec(after)?.[0] !== GO_BUILD_TAG.exec(before)?.[0];
  // Tests that move from one file to another are not lost, so only a fall over the whole change counts.
  const losing = (pattern: RegExp): FileVersions[] =>
    rest.reduce((sum, it) => sum + growth(pattern, it), 0) < 0 ? rest.filter((it) => growth(pattern, it) < 0) : [];
  const fewerTests = losing(TEST_CASE);
  const found: [string, FileVersions[]][] = [
    ["deletes the test file", deleted],
    [
      "skips tests in",
      rest.filter(
        (it) => growth(SKIP, it) > 0 || growth(it.before ? EARLY_EXIT : TOP_LEVEL_EXIT, it) > 0 || gainsBuildTag(it),
      ),
    ],
    ["removes tests from", fewerTests],
    ["removes assertions from", losing(ASSERTION).filter((it) => !fewerTests.includes(it))],
  ];
  return found.flatMap(([what, some]) => concern(what, some));
}

/** Both versions of each changed file that `wanted` picks, with renames followed. */
async function readVersions(
  repo: Repository,
  { from, to }: TreeRange,
  wanted: (path: string) => boolean,
): Promise<FileVersions[]> {
  const fields = nulSeparated(await gitAsync(repo.top, ["diff-tree", "-r", "--raw", "-z", "-M", from, to]));
  const entries: { oldPath: string; path: string; oids: (string | undefined)[] }[] = [];
  for (let at = 0; at < fields.length; ) {
    const [oldMode = "", mode = "", oldOid, oid, status = ""] = (fields[at++] as string).slice(1).split(" ");
    const oldPath = fields[at++] as string;
    const path = status.startsWith("R") ? (fields[at++] as string) : oldPath;
    const blob = (fileMode: string, id?: string): string | undefined => (/^1[02]0/.test(fileMode) ? id : undefined);
    if (wanted(oldPath) || wanted(path))
      entries.push({ oldPath, path, oids: [blob(oldMode, oldOid), blob(mode, oid)] });
  }
  const blobs = await readBlobs(
    repo,
    entries.flatMap(({ oids }) => oids.filter((oid) => oid !== undefined)),
  );
  const textOf = (oid = ""): string | undefined =>
    blobs
      .get(oid)
      ?.replace(/^\xef\xbb\xbf/, "")
      .replaceAll("\r\n", "\n");
  return entries.map(({ oids: [before, after], ...paths }) => ({
    ...paths,
    before: textOf(before),
    after: textOf(after),
  }));
}

export async function findConcerns(repo: Repository, range: TreeRange, commands: ProjectCommands): Promise<Finding[]> {
  const inputs = checkInputs(
    repo.top,
    [...commands.checks, ...commands.lints, ...commands.suite].map((it) => it.command),
  );
  const files = await readVersions(
    repo,
    range,
    (path) => isTest(path) || path.endsWith(".rs") || inputs.mayDecide(path),
  );
  return [...weakenedTests(files), ...concern("changes what the check runs, in", files.filter(inputs.isAlteredBy))];
}
