// Takes a run to the end of its plan, and says what came of it.
import { quote } from "shell-quote";
import { Exit } from "../../../platform/errors.ts";
import { warn } from "../../../platform/output.ts";
import { runChild } from "../../../platform/supervise.ts";
import { mergeBases } from "../../git/merge.ts";
import { commitSubject } from "../../git/message.ts";
import type { RunFolder } from "../../records/log.ts";
import type { RunEnding, RunResult } from "../../records/state.ts";
import type { RunView } from "../../records/view.ts";
import { viewOf } from "../../records/view.ts";
import { recordCommands } from "../../sources/suite.ts";
import type { Judgement } from "../../task/acceptance.ts";
import { acceptanceBrief, judgementFormat, openCriteria, roundOf, verifyCriteria } from "../../task/acceptance.ts";
import { MAX_ROUNDS } from "../../task/ending.ts";
import { isDone } from "../../task/life.ts";
import { baseName, catchUpWithBase } from "./base.ts";
import type { InboxWatch } from "./feedback.ts";
import { consult } from "./launch.ts";
import type { PreparedRun, Run } from "./run.ts";
import { runPlace, runSuite } from "./run.ts";
import type { TaskScheduler } from "./scheduler.ts";

const ON_FINISH_TIMEOUT_MS = 10 * 60_000;

/** Returns if the plan is finished. Otherwise it ends the run, with the reason. */
export async function workThroughPlan(run: Run, scheduler: TaskScheduler, inbox: InboxWatch): Promise<void> {
  const { log, backlog, control, branch } = run;
  for (;;) {
    inbox.open();
    await scheduler.drain();
    await inbox.close();
    control.throwIfEnded();
    if (!backlog.ready().next().done) continue;
    const { tip } = branch;
    const outOfDate = log.state.keys.every((key) => isDone(log.life(key))) && (await catchUpWithBase(run));
    if (outOfDate) throw control.end("failed", outOfDate);
    if (branch.tip !== tip) continue;

    await recordCommands(log, run.workspace, tip);
    const end = backlog.ending();
    if (end.step === "finished") return;
    if (end.step !== "run-suite" && end.step !== "judge") throw control.end(end.step, end.reason);
    inbox.open();
    await (end.step === "judge" ? judgeAcceptance(run, end.round) : runSuite(run));
  }
}

async function judgeAcceptance(run: Run, number: number): Promise<void> {
  const { repo, log, branch, control } = run;
  const { plan } = run.backlog;
  const { tip } = branch;
  log.say(`Judging the acceptance criteria, round ${number} of at most ${MAX_ROUNDS}.`);
  const [forkPoint = ""] = await mergeBases(repo, tip, run.base.tip);
  // Once the user has merged the branch, the base holds the work too.
  const parent = forkPoint === tip ? (log.state.origin ?? tip) : forkPoint;
  const place = runPlace(run, `${number}-`, "(evaluation)", number);
  const verified = await verifyCriteria(plan, { testbed: run.workspace, place, commit: tip, parent });
  let answers: Judgement[] = [];
  if (openCriteria(plan, verified.settled).length > 0) {
    const brief = await acceptanceBrief(plan, { base: parent, settled: verified.settled, lives: run.backlog.lives() });
    const { answer, failure } = await consult(run, await run.agents.evaluator(), place, brief, judgementFormat(plan));
    if (!answer) throw control.end("stopped", `the evaluator gave no verdict: ${failure?.message}`);
    answers = answer;
  }
  log.record({
    type: "judged",
    round: await roundOf(plan, answers, { tip, number, suite: await runSuite(run), ...verified }),
  });
}

export async function resultOfRun(run: PreparedRun, ending: RunEnding | undefined): Promise<RunResult> {
  const { repo, log, branch, base, control } = run;
  const [commits, [forkPoint = base.tip]] = await Promise.all([
    branch.commits(base.tip),
    mergeBases(repo, branch.tip, base.tip).catch(() => []),
  ]);
  const diff = commits.length > 0 ? [["git", "diff", forkPoint.slice(0, 12), branch.name]] : [];
  const goOn = ["show", "resume"].map((verb) => ["domestique", "runs", verb, log.folder.name]);
  // Only a run that has finished says how to merge.
  const isPublished = log.state.delivery.pushed?.commit === branch.tip;
  const next = [...diff, ...(ending ? goOn : commits.length > 0 && !isPublished ? handOverCommands(run) : [])];
  return {
    ...(ending ?? { outcome: "finished", reason: null, exitCode: Exit.done }),
    forkPoint,
    commits: commits.map(({ sha, subject }) => ({ sha, subject })),
    conflicts: base.conflicts,
    nextCommands: next.map((words) => quote(words)),
    isPaused: control.signal.aborted || ending?.exitCode === Exit.paused,
  };
}

function handOverCommands({ log, branch, base, committer, request }: PreparedRun): string[][] {
  if (request.onForge || log.state.delivery.pullRequest)
    return [["domestique", "runs", "resume", log.folder.name, "--pr"]];
  const { title, tasks, reportPath } = viewOf(log);
  const subject = commitSubject(
    committer.style,
    title,
    tasks.flatMap(({ record }) => record.paths),
  );
  const target = base.ref ? ["--base", baseName(base)] : [];
  return [
    ["git", "merge", "--no-ff", branch.name],
    ["git", "push", "-u", "origin", branch.name],
    ["gh", "pr", "create", "--head", branch.name, ...target, "--title", subject, "--body-file", reportPath],
  ];
}

/** The command is the user's own, so it runs in their checkout, outside the sandbox. It cannot change the outcome. */
export async function runOnFinish(command: string, folder: RunFolder, view: RunView): Promise<void> {
  const env = {
    DOMESTIQUE_RUN: view.name,
    DOMESTIQUE_OUTCOME: view.outcome,
    DOMESTIQUE_EXIT_CODE: String(view.exitCode),
    DOMESTIQUE_REASON: view.reason ?? "",
    DOMESTIQUE_BRANCH: view.branch,
    DOMESTIQUE_REPORT: view.reportPath,
  };
  const logFile = folder.file("on-finish.log");
  const options = { cwd: folder.repo.top, env, inputFile: view.reportPath, logFile, timeoutMs: ON_FINISH_TIMEOUT_MS };
  const { exitCode, endedBy } = await runChild(["sh", "-c", command], options);
  if (exitCode !== 0) warn(`The on_finish command ${endedBy ? "timed out" : `exited ${exitCode}`}. See ${logFile}`);
}
