import { join } from "node:path";
import { decode } from "../text/bytes.ts";
import { listed } from "./gate/scope.ts";
import { readRefs } from "./git/repo.ts";
import { type CommandRecord, isDone, type Manifest, type TaskRecord } from "./records.ts";
import type { Run } from "./run.ts";
import { describeFailure, prepare, runCommand, type Station } from "./task/launch.ts";

/** Runs a job of the whole run's, rather than one task's, in a clean checkout of the branch. */
export async function atTip<Result>(
  run: Run,
  where: Pick<Station, "id" | "attempt" | "logs">,
  job: (station: Station, failedSetup?: CommandRecord) => Promise<Result>,
): Promise<Result> {
  return (await run.parts.openPool()).use(async (worktree) => {
    const station = { run, worktree, ...where };
    return job(station, await prepare(station, run.parts.branch.tip));
  });
}

/** The full suite on the branch as it stands. It runs once for each commit. */
export async function runSuite(run: Run): Promise<CommandRecord | undefined> {
  const { oracle, branch, display } = run.parts;
  if (oracle && !run.suiteResults.has(branch.tip)) {
    display.say(`Running the full suite: ${oracle}`);
    const result = await atTip(
      run,
      { id: "", attempt: 1, logs: "" },
      async (station, failedSetup) => failedSetup ?? runCommand(station, "oracle", oracle),
    );
    run.suiteResults.set(branch.tip, result);
  }
  return run.suiteResults.get(branch.tip);
}

/** The user may move their branches during a run. It is worth a word, in case it was not they who did. */
export async function noteMovedBranches(run: Run, before: Map<string, string>): Promise<void> {
  const now = await readRefs(run.parts.repo);
  const moved = [...before]
    .filter(([ref, oid]) => /^refs\/heads\/(?!domestique\/|epic\/)/.test(ref) && now.get(ref) !== oid)
    .map(([ref]) => decode(ref).replace("refs/heads/", ""));
  if (moved.length > 0) run.warn(`${listed(moved)} moved during the run. The result does not build on that.`);
}

function failureOf(slices: TaskRecord[], oracle?: CommandRecord): Run["ending"] {
  const unfinished = slices.filter((record) => !isDone(record)).map(({ slice_id }) => slice_id);
  if (unfinished.length > 0) return { outcome: "failed", reason: `${listed(unfinished)} did not land` };
  if (oracle?.passed === false)
    return { outcome: "failed", reason: `the full suite is red: ${describeFailure(oracle)}` };
  return undefined;
}

export async function manifestOf(run: Run, running = false): Promise<Manifest> {
  const { store, branch, crew, base } = run.parts;
  const slices = [...run.records.values()];
  const ids = (test: (record: TaskRecord) => unknown): string[] => slices.filter(test).map(({ slice_id }) => slice_id);
  const oracle = run.suiteResults.get(branch.tip);
  const ending = running ? undefined : (run.ending ?? failureOf(slices, oracle));
  const commits = running ? [] : await branch.commits(base);
  const handBack = [
    `git diff ${base.slice(0, 12)} ${branch.name}`,
    `git merge --no-ff ${branch.name}`,
    `git push -u origin ${branch.name}`,
  ];
  return {
    arc_id: store.arcId,
    base_commit: base,
    executor: crew.executor,
    outcome: running ? "running" : (ending?.outcome ?? "finished"),
    stop_reason: ending?.reason ?? null,
    codex_calls: store.totals().calls,
    ...store.totals(),
    slices,
    criteria: run.criteria,
    integration: {
      worktree: null,
      branch: branch.name,
      commits: commits.map(({ sha, subject }) => ({ sha, subject })),
      merged: ids((record) => isDone(record) && record.commit_sha),
      conflicts: ids(({ state, reason }) => state === "committed" && reason),
      unfinished: ids((record) => !isDone(record)),
      integrated: slices.every(isDone),
      oracle: oracle ?? null,
    },
    warnings: run.warnings,
    next_commands: [
      ...(ending && slices.length > 0 ? [`domestique runs show ${store.arcId}`] : []),
      ...(commits.length > 0 ? handBack : []),
      ...run.nextCommands,
    ],
    report_path: join(store.folder, "report.md"),
  };
}

/** Lets `runs` see a run that is in flight, or was killed. */
export async function checkpoint(run: Run): Promise<void> {
  const { store, origin } = run.parts;
  store.write("origin.json", { origin });
  store.write("manifest.json", await manifestOf(run, true));
}
