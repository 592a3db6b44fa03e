// Finds out where a run stands, and takes up what earlier invocations left. Nothing is written or spent.
import { relative } from "node:path";
import { describeAgent } from "../../../agents/resolve.ts";
import { gitAsync } from "../../../git/run.ts";
import { Exit, UserError } from "../../../platform/errors.ts";
import type { ProjectCommand, ProjectCommands } from "../../../project/stacks/commands.ts";
import { projectCommands } from "../../../project/stacks/commands.ts";
import { describeDetection } from "../../../project/stacks/describe.ts";
import { encode } from "../../../text/bytes.ts";
import { ResultBranch } from "../../git/branch.ts";
import { Committer } from "../../git/committer.ts";
import { checkedOutBranch, commitAt, linesOf, readRefs } from "../../git/repo.ts";
import type { Feedback } from "../../records/inbox.ts";
import { otherPlanOf, type RunFolder, RunLog } from "../../records/log.ts";
import type { RunInvocation } from "../../records/state.ts";
import { gateCommands, recordOf } from "../../records/state.ts";
import { Backlog } from "../../sources/backlog.ts";
import { DEFAULT_ATTEMPTS } from "../../task/life.ts";
import type { RoleChoices, RunAgents } from "./agents.ts";
import { resolveAgents } from "./agents.ts";
import { recordFeedback, requireValid } from "./feedback.ts";
import { Launcher } from "./launcher.ts";
import type { BaseBranch, PreparedRun, RunRequest } from "./run.ts";
import type { Slot } from "./turns.ts";

export interface Preparation {
  run: PreparedRun;
  commands: ProjectCommands;
  /** The user's refs, of which each checkout gets copies. */
  refs: Map<string, string>;
}

export interface RunOptions {
  json?: boolean;
  dryRun?: boolean;
  roles: RoleChoices;
  feedback: Feedback[];
  /** Its turn among the command's runs, if there are several. */
  turn?: Slot;
}

export async function prepareRun(
  request: RunRequest,
  { roles, feedback }: RunOptions,
  { folder, settings, control, group }: { folder: RunFolder } & Pick<PreparedRun, "settings" | "control" | "group">,
): Promise<Preparation> {
  const { repo } = folder;
  const [log, head, headBranch, refs, committer, agents] = await Promise.all([
    RunLog.open(folder),
    commitAt(repo),
    checkedOutBranch(repo),
    readRefs(repo),
    Committer.open(repo.top),
    resolveAgents(repo, request.folder, settings, roles, request.executors),
  ]);
  if (!head) throw new UserError(`${repo.top} has no commit for workers to start from. Make one first.`);
  if (request.isBranchGiven && !request.base) await requireOtherBranch(log, request, headBranch);
  const waitingRef = `${folder.keptRefs}/waiting`;
  const branch = await ResultBranch.open(repo, request.branch, waitingRef, request.base?.tip ?? head, refs);
  const planPath = request.kind === "plan" && request.file ? relative(repo.top, request.file) : undefined;
  takeRunName(log, branch, request, planPath);

  const { invocation: earlier, result } = log.state;
  // The user may have switched branches since, which does not change what the work is for.
  const earlierBase = branch.isResumed && earlier?.baseRef && refs.get(encode(earlier.baseRef));
  const usersBase: BaseBranch = earlierBase
    ? { ref: earlier.baseRef, tip: earlierBase, conflicts: [] }
    : { ref: headBranch ? `refs/heads/${headBranch}` : undefined, tip: head, conflicts: [] };
  const base = request.base ?? usersBase;
  const isUsers = request.isBranchGiven === true && branch.existed;
  const detected = projectCommands(repo, request.folder, settings);
  const commands = request.kind === "epic" ? withSuiteAsCheck(detected) : detected;
  const display = group.screen.show(log);
  const invocation: RunInvocation = {
    driver: "run",
    name: folder.name,
    pid: process.pid,
    command: request.command,
    planPath,
    branch: branch.name,
    isOnUsersBranch: earlier?.branch === branch.name && branch.existed ? earlier.isOnUsersBranch : isUsers,
    baseRef: base.ref,
    baseTip: ((earlierBase || request.base) && earlier?.baseTip) || base.tip,
    executor: agents.executor,
    attempts: settings.max_attempts ?? DEFAULT_ATTEMPTS,
    isReviewed: agents.reviewer !== undefined,
  };
  log.record({ type: "began", invocation, commands: gateCommands(commands) });
  log.say(heading(folder.name, branch, commands, agents));

  const backlog = await new Backlog(log, request.openSource(log, branch), branch).open();
  const launcher = new Launcher(log, settings, control, group.ledger);
  const run = {
    request,
    repo,
    settings,
    log,
    backlog,
    branch,
    base,
    committer,
    agents,
    launcher,
    control,
    display,
    group,
  };
  for (const each of feedback) requireValid(run, each);
  for (const each of feedback) await recordFeedback(run, each);
  const pullRequest = request.onForge?.pullRequest;
  if (pullRequest) await (await import("./ci.ts")).takeFromPullRequest(run, pullRequest);
  // Going on after a pause does not pay again for a task that is stuck. Running an ended run again does.
  const hasEnded = earlier?.driver === "session" || (result !== undefined && !result.isPaused);
  for (const key of log.state.keys) if (!recordOf(log.state, key).session) await takeUp(run, key, commands, hasEnded);
  return { run, commands, refs };
}

/** A run is named after its file, and names repeat: each spec-kit plan is a `tasks.md`. A plan that was moved goes on. */
function takeRunName(log: RunLog, branch: ResultBranch, { isBranchGiven }: RunRequest, planPath?: string): void {
  const { invocation: earlier, result } = log.state;
  const otherBranch = isBranchGiven && earlier && earlier.branch !== branch.name && `the branch ${earlier.branch}`;
  const other = (planPath && otherPlanOf(log, planPath)) || otherBranch;
  if (!other) return;
  // A branch that the user names may take one plan after another.
  if ((branch.isResumed && !isBranchGiven) || result?.outcome !== "finished") {
    const problem = `${log.folder.name} is the run of ${other}, which is not yet finished and merged.`;
    throw new UserError(`${problem} Name this one with ${isBranchGiven ? "--arc-id" : "--branch"}.`, Exit.usage);
  }
  log.record({ type: "cleared" });
}

/** A run moves its branch and may rewrite its own commits there, so it is never one that others build on. */
async function requireOtherBranch(
  { folder, state }: RunLog,
  { branch, onForge }: RunRequest,
  current: string,
): Promise<void> {
  const configured = await gitAsync(folder.repo.top, ["config", "init.defaultBranch"], { allow: [1] });
  const remoteHeads = await gitAsync(folder.repo.top, [
    "for-each-ref",
    "--format=%(symref:lstrip=3)",
    "refs/remotes/*/HEAD",
  ]);
  const defaults = ["main", "master", configured.trim(), ...linesOf(remoteHeads), onForge?.forge.defaultBranch];
  const refuse = (problem: string): UserError => new UserError(`${branch} is ${problem}`, Exit.usage);
  if (defaults.includes(branch))
    throw refuse("the default branch, which a run never moves. Name another with --branch.");
  if (branch === current || `refs/heads/${branch}` === state.invocation?.baseRef)
    throw refuse(
      "the base: the branch that you are on, which the work is for. Switch to another, or name another with --branch.",
    );
}

function withSuiteAsCheck(commands: ProjectCommands): ProjectCommands {
  const isNew = ({ command }: ProjectCommand): boolean => !commands.checks.some((check) => check.command === command);
  return { ...commands, checks: [...commands.checks, ...commands.suite.filter(isNew)] };
}

function heading(
  name: string,
  branch: ResultBranch,
  commands: ProjectCommands,
  { reviewer, choice }: RunAgents,
): string {
  const facts: [string, ProjectCommand[]][] = [
    ["Setup", [...commands.installs.filter((it) => !it.onlyAfterChange), ...commands.setup]],
    ["Check", commands.checks],
    ["Lint", commands.lints],
    ["Full suite", commands.suite],
  ];
  return [
    `Run ${name}, from ${branch.remote ?? branch.tip.slice(0, 7)} onto ${branch.name}`,
    ...facts.flatMap(([what, some]) =>
      some.length > 0 ? `${what}: ${some.map(({ command }) => command).join(" and ")}` : [],
    ),
    ...describeDetection(commands),
    ...(choice ? [choice] : []),
    ...(reviewer ? [`Reviewer: ${describeAgent(reviewer)}`] : []),
  ].join("\n");
}

/** Holds a task to this invocation's rules. */
async function takeUp(
  { log, repo, backlog, agents }: PreparedRun,
  key: string,
  commands: ProjectCommands,
  hasEnded: boolean,
): Promise<void> {
  const { phase, work, landing, commits } = log.life(key);
  if (phase === "landed" && landing) {
    // A detected lint is left out, since it counts only where it passed at the start.
    const required = [...commands.checks, ...commands.lints.filter(({ origin }) => origin === "given")];
    const isBelowGate =
      required.some(({ command }) => !landing.checks.includes(command)) || (agents.reviewer && !landing.isReviewed);
    // A task that is closed in a shared tracker is not opened again for this.
    if (isBelowGate && commits.length > 0 && !backlog.plan.schedule) log.record({ type: "doubted", key });
  } else if (work && !(await commitAt(repo, work.commit))) {
    // Git has collected its work as garbage.
    log.record({ type: "abandoned", key });
  } else if (phase === "parked" && hasEnded) log.record({ type: "retried", key });
}
