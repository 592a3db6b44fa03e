// Says what a run will do and what it may cost, and fails if an agent that it needs could not start.
import { agentProblems } from "../../../agents/preflight.ts";
import type { Agent } from "../../../agents/resolve.ts";
import { describeAgent } from "../../../agents/resolve.ts";
import { Exit, UserError } from "../../../platform/errors.ts";
import { columns, counted } from "../../../platform/output.ts";
import { describePassedOver } from "../../records/report.ts";
import { viewOfTask } from "../../records/view.ts";
import type { Backlog } from "../../sources/backlog.ts";
import { PLANNER_CALLS, SPEC_PLAN_FILE } from "../../sources/spec.ts";
import { numberedCriteria } from "../../task/acceptance.ts";
import { MAX_ROUNDS } from "../../task/ending.ts";
import { DEFAULT_ATTEMPTS, isDone } from "../../task/life.ts";
import type { Task } from "../../task/task.ts";
import { bullets, shortTitle } from "../../text.ts";
import type { PreparedRun } from "./run.ts";

/** The most launches that a task can take, if it meets no clash. */
function worstCaseCalls({ log, agents }: PreparedRun, task?: Task): number {
  return (task?.noRetry ? 1 : (log.state.invocation?.attempts ?? DEFAULT_ATTEMPTS)) * (agents.reviewer ? 2 : 1);
}

async function requireAgents(run: PreparedRun, agents: (Agent | undefined)[], isDryRun: boolean): Promise<void> {
  const { settings, log } = run;
  const present = agents.filter((agent) => agent !== undefined);
  await run.launcher.requireCountableCost(present);
  const problems = await agentProblems(present, settings);
  if (problems.length === 0) return;
  const { reviewer, executor } = run.agents;
  const isOnlyForReviews = reviewer && reviewer.executor !== executor && present.includes(reviewer);
  if (isOnlyForReviews && !settings.reviewer && !settings.reviewer_command)
    problems.push(
      `Each task is reviewed, by ${reviewer.executor} unless you name another. For no reviews, pass \`--reviewer none\`.`,
    );
  if (!isDryRun) throw new UserError(problems.join("\n"), Exit.usage);
  for (const problem of problems) log.warn(problem);
}

function sayWorstCase({ log, agents, launcher }: PreparedRun, calls: number, qualifier: string): void {
  const hasFallback = !agents.reviewer && agents.executor !== "command";
  const fallback = hasFallback ? " A change that weakens the tests is also reviewed." : "";
  const worst = `Worst case: ${counted(calls, "model call")}${qualifier}. Each is a whole agent session.`;
  log.say(worst + fallback + launcher.describeBudgets());
}

export async function previewRun(run: PreparedRun, isDryRun = false): Promise<void> {
  const { log, backlog, agents, request } = run;
  const { plan } = backlog;
  const evaluator = plan.acceptance.length > 0 || request.spec ? await agents.evaluator() : undefined;
  if (request.spec && evaluator) {
    const planner = await agents.planner();
    log.say(`Planner: ${describeAgent(planner)}\nEvaluator: ${describeAgent(evaluator)}`);
    if (plan.tasks.length === 0) {
      await requireAgents(run, [planner, await agents.workerFor(), agents.reviewer, evaluator], isDryRun);
      return sayWorstCase(run, PLANNER_CALLS, " for the plan");
    }
    const criteria = bullets(numberedCriteria(plan).map(({ id, criterion }) => `${id}: ${criterion}`));
    log.say(
      [plan.goal, "Criteria:", ...criteria, `The plan is saved as ${log.folder.file(SPEC_PLAN_FILE)}`].join("\n"),
    );
  }
  if (request.kind === "job" && plan.tasks.length === 0) log.warn("The job has no tasks.");

  const { keys } = log.state;
  const todo = keys.filter((key) => !isDone(log.life(key)));
  const workers = new Map(
    await Promise.all(todo.map(async (key) => [key, await agents.workerFor(backlog.task(key))] as const)),
  );
  const mayStart = !backlog.ready().next().done;
  await requireAgents(run, [...(mayStart ? [...workers.values(), agents.reviewer] : []), evaluator], isDryRun);

  const waves = wavesOf(backlog, keys);
  const rows = keys
    .toSorted((a, b) => Number(waves.get(a)) - Number(waves.get(b)))
    .map((key) => {
      const { id, title, after, scope } = backlog.task(key);
      const [worker, { status }] = [workers.get(key), viewOfTask(log.state, key)];
      const who = worker && log.life(key).phase !== "parked" ? describeAgent(worker) : status;
      return [
        String(waves.get(key)),
        id,
        shortTitle(title),
        who,
        (worker && backlog.hold(key)) ?? after.join(", "),
        scope.join(", "),
      ];
    });
  const atOnce = run.group.workers;
  const ceiling = request.ceiling === undefined ? "" : `, and at most ${request.ceiling} in this run`;
  log.say(`${todo.length} of ${counted(keys.length, "task")} to run, up to ${atOnce} at a time${ceiling}:`);
  log.say(columns([["WAVE", "TASK", "TITLE", "WORKER", "AFTER", "SCOPE"], ...rows]).join("\n"));
  if (log.state.passedOver.length > 0) log.say(describePassedOver(log.state).join("\n"));
  const forAcceptance = evaluator ? MAX_ROUNDS + (MAX_ROUNDS - 1) * worstCaseCalls(run) : 0;
  const calls = todo
    .slice(0, request.ceiling)
    .reduce((sum, key) => sum + worstCaseCalls(run, backlog.task(key)), forAcceptance);
  const mayOverlap = atOnce > 1 && new Set(todo.map((key) => waves.get(key))).size < todo.length;
  sayWorstCase(run, calls, mayOverlap ? ", and more only if tasks conflict" : "");
}

/** From 1. Tasks of one wave do not wait for each other. */
function wavesOf(backlog: Backlog, keys: string[]): Map<string, number> {
  const waves = new Map<string, number>();
  const waveOf = (key: string): number => {
    if (!waves.has(key)) waves.set(key, 1 + Math.max(0, ...backlog.needs(key).map(waveOf)));
    return waves.get(key) as number;
  };
  for (const key of keys) waveOf(key);
  return waves;
}
