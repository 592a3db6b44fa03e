// A spec: a planner turns it into a plan file, which runs like any other once the user approves it.
import { existsSync } from "node:fs";
import { describeAgent } from "../../agents/resolve.ts";
import { Exit, UserError } from "../../platform/errors.ts";
import { readIfExists } from "../../platform/files.ts";
import { isTerminal } from "../../platform/output.ts";
import type { RunSettings } from "../../project/config.ts";
import { shortHash } from "../checkouts/files.ts";
import { numberedCriteria } from "../finish/acceptance.ts";
import { bullets } from "../output/text.ts";
import type { Run } from "../run.ts";
import { openPlanFile, PlanBacklog } from "./plan.ts";
import { askForPlan, PLANNER_CALLS } from "./planner.ts";
import type { RunSource } from "./source.ts";

const PLAN_FILE = "plan.md";
const SPEC_FILE = "spec.md";

/** Shows the saved plan, with whatever the user has changed in it. */
async function presentPlan(run: Run): Promise<PlanBacklog> {
  const path = run.store.path(PLAN_FILE);
  const backlog = await PlanBacklog.read(run, await openPlanFile(path));
  const lines = [
    backlog.context.goal,
    "Criteria:",
    ...bullets(numberedCriteria(backlog.context).map(({ id, criterion }) => `${id}: ${criterion}`)),
    "Tasks:",
    ...bullets(backlog.tasks.map(({ id, title }) => `${id}: ${title}`)),
    `The plan is saved as ${path}`,
  ];
  run.display.say(lines.join("\n"));
  return backlog;
}

async function requireApproval(run: Run): Promise<void> {
  run.display.pause();
  if ((await isTerminal(0)) && (await isTerminal(2))) {
    const { confirm } = await import("@clack/prompts");
    const { signal } = run.control;
    if ((await confirm({ message: "Run this plan?", initialValue: false, output: process.stderr, signal })) === true)
      return;
  }
  run.records.clear();
  const how = `Read or edit ${run.store.path(PLAN_FILE)}, then run the same command with --yes`;
  throw run.control.end("stopped", `the plan is not approved. ${how}`);
}

export function fromSpec(given: string, settings: RunSettings, isApproved: boolean, file?: string): RunSource {
  const spec = given.trim();
  if (!spec) throw new UserError("--spec is empty. Say what to build.", Exit.usage);
  const words = spec.toLowerCase().match(/[a-z0-9]{1,16}/g) ?? ["spec"];
  // The same spec gives the same name, so that running it again goes on with it.
  const name = settings.arc_id ?? [...words.slice(0, 4), shortHash(spec).slice(0, 6)].join("-");

  async function prepare(run: Run): ReturnType<RunSource["prepare"]> {
    const { agents, store } = run;
    const isPlanned = existsSync(store.path(PLAN_FILE));
    if (isPlanned && readIfExists(store.path(SPEC_FILE)) !== spec)
      throw new UserError(`${name} was planned for another spec. Use another --arc-id.`, Exit.usage);
    const [planner, evaluator, worker] = await Promise.all([agents.planner(), agents.evaluator(), agents.workerFor()]);
    run.display.say(`Planner: ${describeAgent(planner)}\nEvaluator: ${describeAgent(evaluator)}`);
    if (!isPlanned) {
      await run.requireAgents([planner, worker, agents.reviewer, evaluator]);
      run.sayWorstCase(PLANNER_CALLS, " for the plan");
    }
    let backlog = isPlanned ? await presentPlan(run) : undefined;

    return async () => {
      if (!backlog) {
        await run.start();
        store.write(SPEC_FILE, spec);
        store.write(PLAN_FILE, await askForPlan(run, planner, spec));
        backlog = await presentPlan(run);
      }
      if (!isApproved && backlog.todo.length > 0) {
        const shown = readIfExists(store.path(PLAN_FILE));
        await requireApproval(run);
        // The user may have edited it while the question was open.
        if (readIfExists(store.path(PLAN_FILE)) !== shown) {
          run.records.clear();
          backlog = await presentPlan(run);
        }
      }
      await backlog.carryOut();
    };
  }
  return { folder: process.cwd(), name, branch: `domestique/${name}`, settings, isReviewed: true, file, prepare };
}
