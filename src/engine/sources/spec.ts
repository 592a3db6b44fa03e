import { cast, describeAgent } from "../../agents/resolve.ts";
import { Exit, UserError } from "../../platform/errors.ts";
import { isTerminal } from "../../platform/output.ts";
import { chosen, standIn } from "../agents.ts";
import { shortHash } from "../checkouts/pool.ts";
import type { Source } from "../execute.ts";
import { checkpoint, runSuite } from "../finish.ts";
import type { Task } from "../job/schedule.ts";
import type { Executor, Settings } from "../job/schema.ts";
import { oneLine } from "../output/display.ts";
import { bullets } from "../output/report.ts";
import type { Run } from "../run.ts";
import { enlist, printSchedule, runFleet } from "../scheduler.ts";
import { describeFailure } from "../task/launch.ts";
import { detectedCommands } from "./detected.ts";
import { makePlan, PLANNER_CALLS, type Plan, savedPlan } from "./spec-plan.ts";
import { evaluateAndRepair, MAX_ROUNDS, numbered } from "./spec-rounds.ts";

export interface SpecFlags {
  planner?: Executor;
  plannerCommand?: string;
  evaluator?: Executor;
  evaluatorCommand?: string;
  yes?: boolean;
}

export function fromSpec(given: string, settings: Settings, flags: SpecFlags): Source {
  const spec = given.trim();
  if (!spec) throw new UserError("--spec is empty. Say what to build.", Exit.usage);
  const folder = process.cwd();
  const words = spec.toLowerCase().match(/[a-z0-9]{1,16}/g) ?? ["spec"];
  // The same spec gives the same arc, so that running it again goes on with it.
  const arcId = settings.arc_id ?? [...words.slice(0, 4), shortHash(spec).slice(0, 6)].join("-");
  const { check, oracle } = detectedCommands(folder, settings);

  async function plan(run: Run): ReturnType<Source["plan"]> {
    const { crew, display } = run.parts;
    const hire = (role: "planner" | "evaluator"): ReturnType<typeof cast> => {
      const command = flags[`${role}Command`];
      return cast(folder, role, chosen(flags[role], command) ?? standIn(folder, crew.executor), command);
    };
    const [planner, evaluator, worker] = await Promise.all([hire("planner"), hire("evaluator"), crew.workerFor()]);
    const saved = await savedPlan(run, spec);
    await run.requireAgents([saved ? undefined : planner, worker, crew.reviewer, evaluator]);
    display.say(`Planner: ${describeAgent(planner)}\nEvaluator: ${describeAgent(evaluator)}`);
    if (!saved) run.budget(PLANNER_CALLS, "for the plan");
    const shown = saved && (await present(run, saved));

    return async () => {
      await checkpoint(run);
      const suite = saved ? undefined : await runSuite(run);
      if (suite?.passed === false) run.warn(`The suite is red before any work: ${describeFailure(suite)}.`);
      const planned = saved ?? (await makePlan(run, planner, spec));
      const todo = shown ?? (await present(run, planned));
      if (!flags.yes && todo.length > 0) await requireApproval(run, planned);
      await checkpoint(run);
      await runFleet(run, planned.tasks, todo);
      await evaluateAndRepair(run, evaluator, planned);
    };
  }
  return { folder, arcId, branch: `domestique/${arcId}`, settings, checks: [check], oracle, plan };
}

/** Shows the plan and its budget, and returns the tasks that remain. */
async function present(run: Run, plan: Plan): Promise<Task[]> {
  const { display } = run.parts;
  const lines = [
    "Criteria:",
    ...bullets(numbered(plan).map(({ id, criterion }) => `${id}: ${criterion}`)),
    ...bullets(plan.assumptions.map((assumption) => `Assumed: ${assumption}`)),
    "Slices:",
    ...plan.tasks.map(({ slice_id, spec }) => `- ${slice_id}: ${oneLine(spec)}`),
    `The job is saved as ${plan.jobFile}`,
  ];
  display.say(lines.join("\n"));
  const todo = await enlist(run, plan.tasks);
  await printSchedule(run, plan.tasks, todo);
  const repairs = (MAX_ROUNDS - 1) * run.worstCase();
  run.budget(todo.reduce((sum, task) => sum + run.worstCase(task), MAX_ROUNDS + repairs));
  return todo;
}

async function requireApproval(run: Run, { jobFile }: Plan): Promise<void> {
  run.parts.display.pause();
  if ((await isTerminal(0)) && (await isTerminal(2))) {
    const { confirm } = await import("@clack/prompts");
    const question = {
      message: "Run this plan?",
      initialValue: false,
      output: process.stderr,
      signal: run.parts.signal,
    };
    if ((await confirm(question)) === true) return;
  }
  run.records.clear();
  throw run.end("stopped", `the plan is not approved. Read or edit ${jobFile}, then run the same command with --yes`);
}
