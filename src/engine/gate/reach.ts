// Finds the changed source that no check reads. Coverage tells where there is some, and otherwise a probe does.
import { posix } from "node:path";
import { isWithin } from "../../platform/files.ts";
import type { ProjectCommands } from "../../project/stacks/commands.ts";
import { foldersOf } from "../git/commits.ts";
import type { Observed } from "../workspace/observed.ts";
import type { Found } from "./evidence.ts";
import type { GateRequest, Subject } from "./subject.ts";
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

/** Those of `paths` that no check reads. `isShown` means that the tests have just failed without one of them. */
export async function uncheckedAmong(job: ReachJob, paths: string[], isShown = false): Promise<string[]> {
  const { testbed, tests, results } = job;
  const ofTests = results.filter(({ command }) => tests.includes(command));
  const ranNothing = ofTests.every(({ tests: counts }) => counts && counts.passed + counts.failed === 0);
  if (paths.length === 0 || ranNothing) return paths;
  const [coverage, commands] = [coverageOf(ofTests), await testbed.commandsAt(job.commit)];
  const groups = new Map<string, string[]>();
  for (const path of paths.filter((it) => !(it in coverage)))
    groups.set(groupOf(path, commands), [...(groups.get(groupOf(path, commands)) ?? []), path]);
  if (testbed.isInPlace) return [];
  if (isShown && groups.size === 1 && Object.keys(coverage).length === 0)
    testbed.reached.add([...groups.keys()].join());

  const doubtful = [...groups].filter(([group]) => !testbed.reached.has(group));
  const batches = doubtful.slice(0, MAX_PROBES - 1).map((group) => [group]);
  if (doubtful.length >= MAX_PROBES) batches.push(doubtful.slice(MAX_PROBES - 1));
  const unchecked: string[] = [];
  for (const batch of batches) {
    const files = batch.flatMap(([, some]) => some);
    if (!(await probe(job, tests, results, files))) unchecked.push(...files);
    else if (batch.length === 1) testbed.reached.add(batch[0]?.[0] as string);
  }
  return unchecked;
}

export async function reachOf(subject: Subject, isShown: boolean): Promise<Found> {
  const { files, checked } = subject;
  const paths = files.filter(({ role, status }) => role === "source" && status !== "deleted").map(({ path }) => path);
  const unchecked = await uncheckedAmong({ ...subject, ...checked }, paths, isShown);
  return { findings: unchecked.map((file) => ({ kind: "unchecked-path", file, summary: `no check reads ${file}` })) };
}

/** Paths as a headline names them: a folder stands for its files, as in `web/`, unless checked files lie there too. */
export function areasOf(unchecked: string[], checked: string[]): string[] {
  const areaOf = (path: string): string => {
    const folder = foldersOf(path).find((it) => !checked.some((other) => isWithin(other, it)));
    return folder ? `${folder}/` : path;
  };
  return [...new Set(unchecked.map(areaOf))];
}
