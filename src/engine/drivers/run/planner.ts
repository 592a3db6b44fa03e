import * as z from "zod";
import { jsonAnswer } from "../../../agents/answer.ts";
import type { Agent } from "../../../agents/resolve.ts";
import { fillText } from "../../../packs/texts.ts";
import { UserError } from "../../../platform/errors.ts";
import { formatPlan } from "../../../trackers/index.ts";
import { titleOf } from "../../git/message.ts";
import { describeIssues, invalid } from "../../sources/job/read.ts";
import { jobSchema } from "../../sources/job/schema.ts";
import { sliceProblems } from "../../sources/job/tasks.ts";
import { PLANNER_CALLS } from "../../sources/spec.ts";
import { REPAIR_PREFIX } from "../../task/acceptance.ts";
import { withoutModel } from "../../task/plan-lines.ts";
import { bullets } from "../../text.ts";
import { consult } from "./launch.ts";
import type { Run } from "./run.ts";
import { runPlace } from "./run.ts";

const MAX_PLANNED_TASKS = 30;

const strings = z.array(z.string()).default([]);

/** All that a planner has a say in. Any other key, such as a command, an executor or a budget, is dropped unread. */
const answerSchema = z.object({
  criteria: strings,
  slices: z.array(
    z.object({
      slice_id: z.string(),
      title: z.string().default(""),
      spec: z.string(),
      files_in_scope: strings,
      forbidden_paths: strings,
      depends_on: strings,
    }),
  ),
  assumptions: strings,
});

type PlannerAnswer = z.output<typeof answerSchema>;

function problemsOf({ slices }: PlannerAnswer): string[] {
  const asJob = slices.map(({ title: _, ...it }) => ({
    ...it,
    files_in_scope: it.files_in_scope[0] ? it.files_in_scope : undefined,
  }));
  const { data, error } = jobSchema.safeParse({ arc_id: "plan", slices: asJob });
  const problems = error ? describeIssues(error) : sliceProblems(data.slices);
  if (slices.length === 0 || slices.length > MAX_PLANNED_TASKS)
    problems.push(`a plan has from 1 to ${MAX_PLANNED_TASKS} tasks`);
  if (slices.some(({ slice_id }) => slice_id.toLowerCase().startsWith(REPAIR_PREFIX)))
    problems.push(`no slice_id may start with "${REPAIR_PREFIX}"`);
  return problems;
}

function planText(spec: string, { criteria, slices, assumptions }: PlannerAnswer): Promise<string> {
  const stated = criteria.filter((criterion) => criterion.trim());
  const assumed = assumptions.length > 0 ? `\n\nAssumptions:\n\n${bullets(assumptions).join("\n")}` : "";
  const outline = { title: titleOf(spec), context: spec + assumed, acceptance: stated.length > 0 ? stated : [spec] };
  const tasks = slices.map((slice) => ({
    id: slice.slice_id,
    title: titleOf(slice.title || slice.spec),
    body: withoutModel(slice.spec),
    files: slice.files_in_scope,
    forbidden: slice.forbidden_paths,
    after: slice.depends_on,
  }));
  return formatPlan({ ...outline, tasks });
}

/** Returns the plan in Markdown. One that is not valid goes back to the planner once. */
export async function askForPlan(run: Run, planner: Agent, spec: string): Promise<string> {
  let problems: string[] = [];
  let earlier = "";
  for (let attempt = 1; attempt <= PLANNER_CALLS; attempt++) {
    run.log.say(attempt === 1 ? "Planning." : `Planning again, as ${problems.join("; ")}`);
    const brief = await fillText("engine-plan", { spec, problems: bullets(problems).join("\n"), earlier });
    const { answer, failure, text } = await consult(
      run,
      planner,
      runPlace(run, `${attempt}-`, "(plan)", attempt),
      brief,
      jsonAnswer(answerSchema),
    );
    if (failure && failure.kind !== "answer" && attempt === PLANNER_CALLS)
      throw new UserError(`The planner failed: ${failure.message}`);
    problems = answer && !failure ? problemsOf(answer) : [String(failure?.message)];
    if (answer && problems.length === 0) return planText(spec, answer);
    earlier = answer ? JSON.stringify(answer) : text;
  }
  throw invalid("The planner's plan", problems);
}
