// Finds out where a run stands, and takes up what earlier invocations left. Nothing is written or spent.
import { relative } from "node:path";
import { describeAgent } from "../../../agents/resolve.ts";
import { Exit, UserError } from "../../../platform/errors.ts";
import type { RunSettings } from "../../../project/config.ts";
import type { ProjectCommand, ProjectCommands } from "../../../project/stacks/commands.ts";
import { projectCommands } from "../../../project/stacks/commands.ts";
import { describeDetection } from "../../../project/stacks/describe.ts";
import { encode } from "../../../text/bytes.ts";
import { ResultBranch } from "../../git/branch.ts";
import { Committer } from "../../git/committer.ts";
import { checkedOutBranch, commitAt, readRefs } from "../../git/repo.ts";
import { otherPlanOf, type RunFolder, RunLog } from "../../records/log.ts";
import type { RunInvocation, SavedCommand } from "../../records/state.ts";
import { gateCommands, recordOf } from "../../records/state.ts";
import { Backlog } from "../../sources/backlog.ts";
import { DEFAULT_ATTEMPTS, questionOf } from "../../task/life.ts";
import type { RoleChoices, RunAgents } from "./agents.ts";
import { resolveAgents } from "./agents.ts";
import type { RunControl } from "./control.ts";
import { openDisplay } from "./display.ts";
import { Launcher } from "./launcher.ts";
import type { BaseBranch, PreparedRun, RunRequest } from "./run.ts";

export interface Preparation {
  run: PreparedRun;
  commands: ProjectCommands;
  /** The user's refs, of which each checkout gets copies. */
  refs: Map<string, string>;
}

export interface RunOptions {
  json?: boolean;
  dryRun?: boolean;
  command: SavedCommand;
  roles: RoleChoices;
  /** By task id. */
  answers: Map<string, string>;
}

export async function prepareRun(
  request: RunRequest,
  { json = false, command, roles, answers }: RunOptions,
  { folder, settings, control }: { folder: RunFolder; settings: RunSettings; control: RunControl },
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
  const branch = await ResultBranch.open(repo, request.branch, `${folder.keptRefs}/waiting`, head, refs);
  const planPath = request.kind === "plan" && request.file ? relative(repo.top, request.file) : undefined;
  takeRunName(log, branch, planPath);

  const { invocation: earlier, result } = log.state;
  // The user may have switched branches since, which does not change what the work is for.
  const earlierBase = branch.isResumed && earlier?.baseRef && refs.get(encode(earlier.baseRef));
  const base: BaseBranch = earlierBase
    ? { ref: earlier.baseRef, tip: earlierBase, conflicts: [] }
    : { ref: headBranch ? `refs/heads/${headBranch}` : undefined, tip: head, conflicts: [] };
  const detected = projectCommands(repo, request.folder, settings);
  const commands = request.kind === "epic" ? withSuiteAsCheck(detected) : detected;
  const display = await openDisplay(log, json);
  const invocation: RunInvocation = {
    driver: "run",
    pid: process.pid,
    command,
    planPath,
    branch: branch.name,
    baseRef: base.ref,
    baseTip: (earlierBase && earlier.baseTip) || base.tip,
    executor: agents.executor,
    attempts: settings.max_attempts ?? DEFAULT_ATTEMPTS,
    isReviewed: agents.reviewer !== undefined,
  };
  log.record({ type: "began", invocation, commands: gateCommands(commands) });
  log.say(heading(folder.name, branch, commands, agents));

  const backlog = await new Backlog(log, request.openSource(log, branch), branch).open();
  const launcher = new Launcher(log, settings, control);
  const run = { request, repo, settings, log, backlog, branch, base, committer, agents, launcher, control, display };
  recordAnswers(log, answers);
  // Going on after a pause does not pay again for a task that is stuck. Running an ended run again does.
  const hasEnded = earlier?.driver === "session" || (result !== undefined && !result.isPaused);
  for (const key of log.state.keys) if (!recordOf(log.state, key).session) await takeUp(run, key, commands, hasEnded);
  return { run, commands, refs };
}

/** A run is named after its file, and names repeat: each spec-kit plan is a `tasks.md`. A plan that was moved goes on. */
function takeRunName(log: RunLog, branch: ResultBranch, planPath?: string): void {
  const other = planPath && otherPlanOf(log, planPath);
  if (!other) return;
  if (branch.isResumed || log.state.result?.outcome !== "finished") {
    const problem = `${log.folder.name} is the run of ${other}, which is not yet finished and merged.`;
    throw new UserError(`${problem} Name this one with --arc-id.`, Exit.usage);
  }
  log.record({ type: "cleared" });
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

function recordAnswers(log: RunLog, answers: Map<string, string>): void {
  for (const [id, answer] of answers) {
    const key = log.state.keys.find((it) => log.life(it).label.id === id);
    if (key === undefined || questionOf(log.life(key)) === undefined)
      throw new UserError(
        `${id} has asked nothing. \`domestique runs show ${log.folder.name}\` lists the questions.`,
        Exit.usage,
      );
    log.record({ type: "answered", key, answer });
  }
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
    log.record({ type: "dropped", key });
  } else if (phase === "parked" && hasEnded) log.record({ type: "retried", key });
}
