import { quote } from "shell-quote";
import { Exit } from "../../platform/errors.ts";
import { mergeBases } from "../git/merge.ts";
import { commitSubject } from "../git/message.ts";
import { pullRequestReport } from "../output/report.ts";
import { isDone, type RunManifest, type TaskRecord } from "../records/manifest.ts";
import type { Run } from "../run.ts";
import { baseName } from "./base.ts";

const REPORT_FILE = "report.md";

/** The manifest of a run in flight. It starts no program, since it is written at each checkpoint. */
export function runningManifest(run: Run): RunManifest {
  const { store, branch, base } = run;
  const slices = run.records.all();
  const ids = (test: (record: TaskRecord) => unknown): string[] => slices.filter(test).map(({ slice_id }) => slice_id);
  return {
    arc_id: store.name,
    title: run.title,
    goal: run.goal,
    base_commit: base.tip,
    executor: run.agents.executor,
    outcome: "running",
    stop_reason: null,
    exit_code: null,
    ...store.ledger.totals(),
    checks: run.runner.checks,
    lints: run.runner.commands.lints.map(({ command }) => command),
    slices,
    criteria: run.criteria,
    integration: {
      branch: branch.name,
      commits: [],
      merged: ids((record) => isDone(record) && record.commit_sha),
      conflicts: base.conflicts,
      unfinished: ids((record) => !isDone(record)),
      integrated: slices.every(isDone),
      oracle: run.suiteRecord(),
    },
    warnings: run.warnings,
    next_commands: [],
    report_path: store.path(REPORT_FILE),
  };
}

/** Only a run that has finished says how to merge. */
function nextCommands(run: Run, forkPoint: string, hasCommits: boolean): string[] {
  const { store, branch, base, control, committer } = run;
  const diff = hasCommits ? [["git", "diff", forkPoint.slice(0, 12), branch.name]] : [];
  const title = commitSubject(
    committer.style,
    run.title,
    run.records.all().flatMap(({ changed_paths }) => changed_paths),
  );
  const target = base.ref ? ["--base", baseName(base)] : [];
  const handOver = [
    ["git", "merge", "--no-ff", branch.name],
    ["git", "push", "-u", "origin", branch.name],
    ["gh", "pr", "create", "--head", branch.name, ...target, "--title", title, "--body-file", store.path(REPORT_FILE)],
  ];
  const goOn = ["show", "resume"].map((verb) => ["domestique", "runs", verb, store.name]);
  const commands = control.ending ? [...diff, ...goOn] : [...diff, ...(hasCommits ? handOver : [])];
  return [...commands.map((words) => quote(words)), ...run.nextCommands];
}

export async function finalManifest(run: Run): Promise<RunManifest> {
  const { branch, base, repo } = run;
  const { ending } = run.control;
  const [commits, [forkPoint = base.tip]] = await Promise.all([
    branch.commits(base.tip),
    mergeBases(repo, branch.tip, base.tip).catch(() => []),
  ]);
  const manifest = runningManifest(run);
  return {
    ...manifest,
    base_commit: forkPoint,
    // A check that is no part of the suite can be red from start to end. It has then shown nothing.
    checks: manifest.checks.filter((check) => ending || !run.tolerated.includes(check)),
    outcome: ending?.outcome ?? "finished",
    stop_reason: ending?.reason ?? null,
    exit_code: ending?.exitCode ?? Exit.done,
    integration: { ...manifest.integration, commits: commits.map(({ sha, subject }) => ({ sha, subject })) },
    next_commands: nextCommands(run, forkPoint, commits.length > 0),
  };
}

export function saveResult(run: Run, manifest: RunManifest): void {
  run.store.write("manifest.json", manifest);
  run.store.write(REPORT_FILE, run.forPublishing(pullRequestReport(manifest)));
}
