import { existsSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import type { Agent } from "../../agents/resolve.ts";
import { Exit, UserError } from "../../platform/errors.ts";
import { atTip } from "../finish.ts";
import { brief } from "../gate/briefs.ts";
import { describeIssues, invalid, readJob } from "../job/read.ts";
import { schedule, type Task } from "../job/schedule.ts";
import { jobSchema } from "../job/schema.ts";
import { bullets } from "../output/report.ts";
import type { Run } from "../run.ts";
import { consult, describeFailure } from "../task/launch.ts";

export const PLANNER_CALLS = 2;
export const REPAIR_PREFIX = "repair-round-";
const MAX_PLANNED_SLICES = 30;

const strings = z.array(z.string()).default([]);

/** All that a planner has a say in. Any other key, such as a command, an executor or a budget, is dropped unread. */
const answerSchema = z.object({
  criteria: strings,
  slices: z.array(
    z.object({
      slice_id: z.string(),
      spec: z.string(),
      files_in_scope: strings,
      forbidden_paths: strings,
      depends_on: strings,
    }),
  ),
  assumptions: strings,
});

export interface Plan {
  spec: string;
  criteria: string[];
  assumptions: string[];
  tasks: Task[];
  jobFile: string;
}

/** The plan that an earlier run saved, with whatever the user has changed in its slices. */
export async function savedPlan(run: Run, spec: string): Promise<Plan | undefined> {
  const { store } = run.parts;
  const jobFile = join(store.folder, "job.json");
  const saved = store.read<Pick<Plan, "spec" | "criteria" | "assumptions">>("plan.json");
  if (!saved || !existsSync(jobFile)) return undefined;
  if (saved.spec !== spec)
    throw new UserError(`${store.arcId} was planned for another spec. Use another --arc-id.`, Exit.usage);
  const { tasks, problems } = schedule((await readJob(jobFile)).slices, run.parts.repo.top);
  if (problems.length > 0) throw invalid(jobFile, problems);
  return { ...saved, tasks, jobFile };
}

/** Asks the planner, once more if its plan is not valid, and saves the plan as a job. */
export async function makePlan(run: Run, planner: Agent, spec: string): Promise<Plan> {
  const { store, settings, crew, checks, oracle, display } = run.parts;
  let problems: string[] = [];
  for (let attempt = 1; attempt <= PLANNER_CALLS; attempt++) {
    display.say(attempt === 1 ? "Planning." : `Planning again, as ${problems.join("; ")}`);
    const retry = attempt > 1 ? `Your first plan could not be used:\n\n${bullets(problems).join("\n")}` : "";
    const prompt = await brief("plan", { spec, problems: retry });
    const { answer, failure } = await atTip(run, { id: "(plan)", attempt, logs: `${attempt}-` }, (station, setup) => {
      if (setup) run.warn(`The setup fails before any work: ${describeFailure(setup)}.`);
      return consult(station, planner, prompt, answerSchema);
    });
    if (failure || !answer) {
      if (attempt === PLANNER_CALLS && failure?.kind !== "answer")
        throw new UserError(`The planner failed: ${failure?.message}`);
      problems = [String(failure?.message)];
      continue;
    }
    const commands = { executor: crew.executor, check_command: checks[0], oracle_command: oracle };
    const job = { ...settings, ...commands, arc_id: store.arcId, slices: answer.slices };
    const { data, error } = jobSchema.safeParse(job);
    problems = error ? describeIssues(error) : schedule(data.slices, run.parts.repo.top).problems;
    const { length } = answer.slices;
    if (length === 0 || length > MAX_PLANNED_SLICES) problems.push(`a plan has from 1 to ${MAX_PLANNED_SLICES} slices`);
    if (answer.slices.some(({ slice_id }) => slice_id.toLowerCase().startsWith(REPAIR_PREFIX)))
      problems.push(`no slice_id may start with "${REPAIR_PREFIX}"`);
    if (problems.length > 0) continue;
    const given = answer.criteria.filter((criterion) => criterion.trim());
    const criteria = given.length > 0 ? given : [spec];
    store.write("job.json", job);
    store.write("plan.json", { spec, criteria, assumptions: answer.assumptions });
    return (await savedPlan(run, spec)) as Plan;
  }
  throw invalid("The planner's job", problems);
}
