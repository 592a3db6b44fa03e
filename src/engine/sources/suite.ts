// Holds the whole branch to the suite, and records what came of it. Both drivers end a plan so.
import { isDeepStrictEqual } from "node:util";
import { gitAsync, nulSeparated } from "../../git/run.ts";
import { roleOf } from "../../project/path-kinds.ts";
import type { CheckJob } from "../gate/checks.ts";
import { runChecks } from "../gate/checks.ts";
import { findingsThat, uncheckedIn } from "../gate/evidence.ts";
import { uncheckedAmong } from "../gate/reach.ts";
import { workIn } from "../git/work.ts";
import type { RunLog } from "../records/log.ts";
import type { GateCommands } from "../records/state.ts";
import { gateCommands, recordOf } from "../records/state.ts";
import type { SuiteResult } from "../task/ending.ts";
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

/** The source that is not known to be read: a later task may have brought its tests, and an earlier release never looked. */
async function doubtfulPaths({ state, folder: { repo } }: RunLog, commit: string): Promise<string[]> {
  const paths = new Set<string>();
  for (const { life, evidence } of state.keys.map((key) => recordOf(state, key)).filter(({ life }) => life.landing)) {
    // The evidence is of its last commit alone.
    const own =
      evidence && life.commits.length <= 1
        ? uncheckedIn(evidence.findings)
        : (await Promise.all(life.commits.map(({ sha }) => workIn(repo, sha).catch(() => undefined)))).flatMap(
            (work) => work?.paths ?? [],
          );
    for (const path of own.filter((it) => roleOf(it) === "source")) paths.add(path);
  }
  const present =
    paths.size > 0 ? nulSeparated(await gitAsync(repo.top, ["ls-tree", "-rz", "--name-only", commit])) : [];
  return present.filter((path) => paths.has(path));
}

/** `tip` names the branch's commit, if that is not `commit`: a session may have none yet. */
export async function recordSuite(
  log: RunLog,
  job: Pick<CheckJob, "testbed" | "place" | "commit" | "parent"> & { tip?: string },
): Promise<SuiteResult> {
  const { results, tests, findings } = await runChecks({ ...job, isSuite: true });
  const result = asOneResult(results.map(withoutObservation));
  const isOnlyOld = !result.passed && findingsThat("blocks", findings).length === 0;
  const doubtful = await doubtfulPaths(log, job.commit);
  const unchecked =
    result.passed || isOnlyOld
      ? await uncheckedAmong({ ...job, repo: log.folder.repo, tests, results }, doubtful)
      : doubtful;
  const suite = { commit: job.tip ?? job.commit, result, isOnlyOld, unchecked };
  log.record({ type: "suite", ...suite });
  return suite;
}
