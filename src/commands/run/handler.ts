import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { Batch } from "../../engine/drivers/run/batch.ts";
import { executeBatch } from "../../engine/drivers/run/batch.ts";
import type { RunRequest } from "../../engine/drivers/run/run.ts";
import { repositoryAt } from "../../engine/git/repo.ts";
import type { Feedback } from "../../engine/records/inbox.ts";
import type { RunLog } from "../../engine/records/log.ts";
import { AlreadyRunning } from "../../engine/records/log.ts";
import { runNames } from "../../engine/records/names.ts";
import type { SavedCommand } from "../../engine/records/state.ts";
import { findRepository } from "../../git/repository.ts";
import type { ExitCode } from "../../platform/errors.ts";
import { Exit, UserError } from "../../platform/errors.ts";
import { isTerminal } from "../../platform/output.ts";
import { tellRunning } from "../runs/feedback.ts";
import { findRun, findRuns, isUnattended } from "../runs/find.ts";
import { detach, IS_DETACHED } from "./detach.ts";
import type { RunFlags } from "./requests.ts";
import {
  epicRequest,
  jobRequest,
  PLAN_FILE,
  planRequest,
  planRequests,
  requireNoName,
  specRequest,
} from "./requests.ts";

const ONLY_WITH: Record<string, string[]> = {
  ceiling: ["epic"],
  planner: ["spec", "issue", "label"],
  plannerCommand: ["spec", "issue", "label"],
};

const usage = (message: string): UserError => new UserError(message, Exit.usage);

function parseAnswers(given: string[] = []): Feedback[] {
  return given.map((answer) => {
    const [, task, text] = /^([^=\s]+)=\s*(\S.*)$/s.exec(answer) ?? [];
    if (!task || !text) throw usage(`--answer takes a task's id and the answer, such as --answer '2=Use the cache'.`);
    return { kind: "answer", task, text };
  });
}

interface CommandLine {
  targets: string[];
  flags: RunFlags;
  /** The command that it repeats, if it resumes a run. */
  saved?: SavedCommand;
}

async function batchOf({ targets, flags, saved }: CommandLine): Promise<Batch> {
  for (const [flag, sources] of Object.entries(ONLY_WITH)) {
    if (flags[flag] && !sources.some((source) => flags[source]))
      throw usage(`--${flag.replace("Command", "-command")} goes with --${sources.join(" or --")}.`);
  }
  const github = (): Promise<typeof import("./github.ts")> => import("./github.ts");
  if (flags.fromPr !== undefined) return { requests: [await requestFromPullRequest(flags)] };
  if (flags.issue || flags.label !== undefined) return (await github()).issueBatch(flags, saved !== undefined);

  const [target = "-"] = targets;
  const one = (): Promise<RunRequest> => {
    if (flags.spec !== undefined) return specRequest(flags.spec, flags);
    if (flags.epic !== undefined) return epicRequest(flags.epic, flags);
    return PLAN_FILE.test(target) ? planRequest(target, flags) : jobRequest(target, flags, saved?.input);
  };
  const requests = targets.length > 1 ? await planRequests(targets, flags) : [await one()];
  return {
    requests: flags.pr ? await (await github()).withForge(requests, flags) : requests,
    skipped: targets.length > 1 ? [] : undefined,
  };
}

/** The run that made the pull request's branch goes on, with its plan and all that the user has told it. */
async function requestFromPullRequest(flags: RunFlags): Promise<RunRequest> {
  requireNoName(flags);
  const { openPullRequest, pullRequestRun } = await import("./github.ts");
  const onForge = await openPullRequest(flags);
  const { number, headBranch, isFromFork } = onForge.pullRequest;
  const own = (await findRuns(repositoryAt(process.cwd()))).find(({ state: { invocation, delivery } }) => {
    const isItsBranch = delivery.pullRequest?.number === number || (!isFromFork && invocation?.branch === headBranch);
    return isItsBranch && invocation?.command && invocation.command.flags.fromPr === undefined;
  });
  const { planPath, command } = own?.state.invocation ?? {};
  const canGoOn =
    own && command && existsSync(command.cwd) && (!planPath || existsSync(resolve(own.folder.repo.top, planPath)));
  if (!canGoOn) return pullRequestRun(onForge, flags);

  const { fromPr: _, ...rest } = flags;
  const [request] = (await batchOf(repeated(own, { ...rest, pr: false }))).requests as [RunRequest];
  const lasting = { ...request.command.flags, pr: flags.pr };
  return { ...request, command: { ...request.command, flags: lasting }, onForge: { ...request.onForge, ...onForge } };
}

/** A run's last command, in which a flag that is given now wins. It moves this process to that command's folder. */
function repeated({ folder, state }: RunLog, flags: RunFlags): CommandLine {
  const { command: saved, planPath } = state.invocation ?? {};
  if (state.invocation?.driver === "session") {
    const takeOver = planPath ? `domestique run ${planPath}` : "domestique run";
    throw usage(
      `${folder.name} was last worked on in a session, which \`runs\` does not steer. Tell that session's agent, or edit the plan. To go on unattended, run \`${takeOver}\`.`,
    );
  }
  if (!saved) {
    const start = planPath ? `Run \`domestique run ${planPath}\`` : "Run the command that started it";
    throw usage(`${folder.name} has no saved command. ${start}, which goes on from where it was.`);
  }
  if (!existsSync(saved.cwd))
    throw usage(`${folder.name} was started in ${saved.cwd}, which is gone. Run the command that started it.`);
  if (planPath && saved.target && !existsSync(resolve(folder.repo.top, planPath)))
    throw usage(`${folder.name} works from ${planPath}, which is gone. Put it back, and run this again.`);
  const earlier = { ...saved.flags };
  // As in a job, naming a role's command chooses it.
  if (flags.workerCommand) delete earlier.executor;
  for (const role of ["reviewer", "planner", "evaluator"]) if (flags[`${role}Command`]) delete earlier[role];
  process.chdir(saved.cwd);
  return { targets: saved.target === undefined ? [] : [saved.target], flags: { ...earlier, ...flags }, saved };
}

/** `cwd` is where the user typed the command, and `input` is what it has read from standard input. */
async function execute(
  batch: Batch,
  flags: RunFlags,
  { feedback = [], cwd, input }: { feedback?: Feedback[]; cwd: string; input?: string },
): Promise<ExitCode> {
  const { json, dryRun, detach: inBackground } = flags;
  const [first] = batch.requests;
  if (first && inBackground && !dryRun && !IS_DETACHED)
    return detach(batch, { cwd, input: input ?? first.command.input, json });
  return executeBatch(batch, { json, dryRun, feedback, roles: flags });
}

export async function startRun(targets: string[], flags: RunFlags): Promise<ExitCode> {
  const [target] = targets;
  const sources = [target, flags.epic, flags.spec, flags.issue, flags.label, flags.fromPr].filter(
    (it) => it !== undefined,
  );
  if (sources.length > 1 || (sources.length === 0 && (await isTerminal(0))))
    throw usage("Give one of: Markdown plans, --spec TEXT, --issue N, --label LABEL or --from-pr N.");
  const repo = findRepository(process.cwd());
  const isRunName = target && targets.length === 1 && repo && !existsSync(target) && runNames(repo).includes(target);
  if (isRunName) return resumeRun(target, flags);
  const cwd = process.cwd();
  return execute(await batchOf({ targets, flags }), flags, { cwd });
}

/** A spec is named by its text, and a job by its file. After an edit, the saved command may start another run. */
function requireSameRun({ folder }: RunLog, { requests: [request] }: Batch, { arcId, branch }: RunFlags): void {
  if (!request?.file || request.name === folder.name || arcId !== undefined || branch !== undefined) return;
  const flag = request.kind === "spec" ? "--spec " : "";
  throw usage(
    `${request.file} has changed, and now makes the run ${request.name}. Put it back to go on with ${folder.name}, or start the new one with \`domestique run ${flag}${request.file}\`.`,
  );
}

/** A run that is going takes the feedback where it is. Any other is started again with it. */
export async function resumeRun(
  name: string | undefined,
  flags: RunFlags,
  given?: Feedback,
  input?: string,
): Promise<ExitCode> {
  const cwd = process.cwd();
  const run = await findRun(repositoryAt(cwd), name, isUnattended);
  const feedback = [...parseAnswers(flags.answer), ...(given ? [given] : [])];
  const mayTell = feedback.length > 0 && !flags.dryRun;
  for (;;) {
    if (mayTell && run.folder.runningAs() && (await tellRunning(run, feedback, flags))) return Exit.done;
    const line = repeated(run, flags);
    const batch = await batchOf(line);
    requireSameRun(run, batch, flags);
    try {
      return await execute(batch, line.flags, { feedback, cwd, input });
    } catch (error) {
      // Another command has started it since we looked.
      if (!mayTell || !(error instanceof AlreadyRunning)) throw error;
    }
  }
}
