// Holds the whole branch to the suite, and records what came of it. Both drivers end a plan so.
import { isDeepStrictEqual } from "node:util";
import type { Repository } from "../../git/repository.ts";
import { gitAsync, nulSeparated } from "../../git/run.ts";
import { roleOf } from "../../project/path-kinds.ts";
import type { CheckJob } from "../gate/checks.ts";
import { runChecks } from "../gate/checks.ts";
import { findingsThat, uncheckedIn } from "../gate/evidence.ts";
import { uncheckedAmong } from "../gate/reach.ts";
import { changesBetween, pathsIn } from "../git/commits.ts";
import { workIn } from "../git/work.ts";
import type { RunLog } from "../records/log.ts";
import type { GateCommands } from "../records/state.ts";
import { gateCommands, recordOf } from "../records/state.ts";
import type { SuiteResult } from "../task/ending.ts";
import type { TaskCommit } from "../task/life.ts";
import { asOneResult } from "../workspace/command.ts";
import { withoutObservation } from "../workspace/observed.ts";
import type { Testbed } from "../workspace/workspace.ts";

/** Records the project's commands as they are at `commit`, since tasks may have added a package. */
export async function recordCommands(log: RunLog, testbed: Testbed, commit: string): Promise<GateCommands> {
  const known = log.state.commands;
  const commands = { ...known, ...gateCommands(await testbed.commandsAt(commit)), red: known.red };
  if (!isDeepStrictEqual(commands, known)) log.record({ type: "tried", commands });
  return commands;
}

async function pathsOf(repo: Repository, commits: TaskCommit[]): Promise<string[]> {
  const works = await Promise.all(commits.map(({ sha }) => workIn(repo, sha).catch(() => undefined)));
  return works.flatMap((work) => work?.paths ?? []);
}

/** Whether a drop may have taken away tests that other tasks' evidence rests on. */
async function mayHaveLostTests({ state, folder: { repo } }: RunLog): Promise<boolean> {
  for (const { before, after } of state.decisions.filter(
    ({ task }) => recordOf(state, task).life.phase === "dropped",
  )) {
    const changes = await changesBetween(repo, before, after).catch(() => []);
    if (pathsIn(changes).some((path) => roleOf(path) === "test")) return true;
  }
  return false;
}

/** The source that is not known to be read: a later task may have brought its tests, and an earlier release never looked. */
async function doubtfulPaths(log: RunLog, commit: string): Promise<string[]> {
  const { repo } = log.folder;
  const isEvidenceStale = await mayHaveLostTests(log);
  const [committed, uncommitted] = [new Set<string>(), new Set<string>()];
  for (const { life, evidence } of log.state.tasks.values()) {
    const { landing, commits, label } = life;
    // The evidence is of its last landing alone, which after an edit of its text may have changed nothing.
    const isAllSeen = evidence && landing && commits.length <= 1 && commits.every(({ hash }) => hash === label.hash);
    const own = isAllSeen && !isEvidenceStale ? uncheckedIn(evidence.findings) : await pathsOf(repo, commits);
    for (const path of own.filter((it) => roleOf(it) === "source"))
      (landing?.uncommitted ? uncommitted : committed).add(path);
  }
  const present =
    committed.size > 0 ? nulSeparated(await gitAsync(repo.top, ["ls-tree", "-rz", "--name-only", commit])) : [];
  return [...new Set([...present.filter((path) => committed.has(path)), ...uncommitted])];
}

/** `tip` names the branch's commit, if that is not `commit`: a session may have none yet. */
export async function recordSuite(
  log: RunLog,
  job: Pick<CheckJob, "testbed" | "place" | "commit" | "parent"> & { tip?: string },
): Promise<SuiteResult> {
  const { results, tests, findings } = await runChecks({ ...job, isSuite: true });
  const isWorse = findingsThat("blocks", findings).length > 0;
  // One that rewrites tracked files has not passed on the branch's own.
  const result = asOneResult(
    results.map(withoutObservation).map((it) => (isWorse && it.rewrote ? { ...it, passed: false } : it)),
  );
  const isOnlyOld = !result.passed && !isWorse;
  const doubtful = await doubtfulPaths(log, job.commit);
  const unchecked =
    result.passed || isOnlyOld
      ? await uncheckedAmong({ ...job, repo: log.folder.repo, tests, results }, doubtful)
      : doubtful;
  const suite = { commit: job.tip ?? job.commit, result, isOnlyOld, unchecked };
  log.record({ type: "suite", ...suite });
  return suite;
}
