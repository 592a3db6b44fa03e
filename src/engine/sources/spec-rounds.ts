import * as z from "zod";
import type { Agent } from "../../agents/resolve.ts";
import { commonPath, shapesOf } from "../../text/globs.ts";
import { atTip, checkpoint, runSuite } from "../finish.ts";
import { brief } from "../gate/briefs.ts";
import { taskOf } from "../job/schedule.ts";
import { type Slice, sliceSchema } from "../job/schema.ts";
import { bullets } from "../output/report.ts";
import { type CriterionRecord, isDone } from "../records.ts";
import type { Run } from "../run.ts";
import { enlist, runFleet } from "../scheduler.ts";
import { consult, describeFailure, explainFailure } from "../task/launch.ts";
import { type Plan, REPAIR_PREFIX } from "./spec-plan.ts";

export const MAX_ROUNDS = 3;

const answerSchema = z.object({
  criteria: z.array(
    z.object({
      id: z.string(),
      status: z.enum(["PASS", "FAIL", "BLOCKED"]),
      evidence: z.string(),
      slices: z.array(z.string()).default([]),
    }),
  ),
});

/** One evaluation, saved so that no re-run pays for it again or gains a round. */
interface Round {
  tip: string;
  criteria: CriterionRecord[];
  /** The task that is to put its failures right. Absent if there are none. */
  repair?: Slice;
}

export function numbered({ criteria }: Plan): { id: string; criterion: string }[] {
  return criteria.map((criterion, index) => ({ id: `AC-${index + 1}`, criterion }));
}

/** Has the result judged, and what failed repaired, until all passes or the rounds are used up. */
export async function evaluateAndRepair(run: Run, evaluator: Agent, plan: Plan): Promise<void> {
  const { store, branch } = run.parts;
  const rounds = store.read<Round[]>("rounds.json") ?? [];
  for (let number = 1; [...run.records.values()].every(isDone); number++) {
    run.throwIfEnded();
    let round = rounds[number - 1];
    const repaired = round?.repair && (await run.landed()).has(round.repair.slice_id);
    // Until it is acted on, a judgement holds only for the commit that it was made on.
    if (!round || (!repaired && round.tip !== branch.tip)) {
      round = rounds[number - 1] = await evaluate(run, evaluator, plan, number);
      store.write("rounds.json", rounds);
    }
    run.criteria = round.criteria;
    if (!round.repair) return;
    if (number === MAX_ROUNDS) {
      const failed = round.criteria.filter(({ passed }) => !passed).map(({ id }) => id);
      throw run.end("failed", `${failed.join(", ") || "the full suite"} still failed after ${MAX_ROUNDS} rounds`);
    }
    const tasks = [taskOf(round.repair)];
    const todo = await enlist(run, tasks);
    await checkpoint(run);
    await runFleet(run, tasks, todo);
  }
}

async function evaluate(run: Run, evaluator: Agent, plan: Plan, number: number): Promise<Round> {
  const { branch, base, display } = run.parts;
  const suite = await runSuite(run);
  display.say(`Evaluating, round ${number} of at most ${MAX_ROUNDS}.`);
  const prompt = await brief("evaluate", {
    spec: plan.spec,
    base,
    criteria: bullets(numbered(plan).map(({ id, criterion }) => `${id}: ${criterion}`)).join("\n"),
    slices: bullets(plan.tasks.map((task) => `${task.slice_id}: ${task.files_in_scope.join(", ")}`)).join("\n"),
  });
  const where = { id: "(evaluation)", attempt: number, logs: `${number}-` };
  const { answer, failure } = await atTip(run, where, (station, setup) => {
    if (setup) run.warn(`The setup fails on the result: ${describeFailure(setup)}.`);
    return consult(station, evaluator, prompt, answerSchema);
  });
  if (failure || !answer) throw run.end("stopped", `the evaluator gave no verdict: ${failure?.message}`);

  const blamed = new Set<string>();
  let blamesAll = suite?.passed === false;
  const criteria = numbered(plan).map((criterion) => {
    const judged = answer.criteria.filter(({ id }) => id === criterion.id);
    const passed = judged.length > 0 && judged.every(({ status, evidence }) => status === "PASS" && evidence.trim());
    const culprits = plan.tasks.filter(({ slice_id }) => judged.some(({ slices }) => slices.includes(slice_id)));
    if (!passed) for (const { slice_id } of culprits) blamed.add(slice_id);
    blamesAll ||= !passed && culprits.length === 0;
    return {
      ...criterion,
      passed,
      evidence: judged.map((it) => it.evidence.trim()).join(" ") || "The evaluator gave no evidence.",
    };
  });
  const failures = bullets(
    criteria.filter(({ passed }) => !passed).map((it) => `${it.id}: ${it.criterion} Evidence: ${it.evidence}`),
  );
  if (suite?.passed === false) failures.push(`- The full suite: ${explainFailure(suite)}`);
  if (failures.length === 0) return { tip: branch.tip, criteria };

  // A repair may change only what the approved plan could.
  const owners = plan.tasks.filter(({ slice_id }) => blamesAll || blamed.has(slice_id));
  const stillForbidden = (path: string): boolean =>
    owners.every(
      (task) => task.forbidden_paths.includes(path) || !task.files_in_scope.some((own) => mayTouch(own, path)),
    );
  const repair = sliceSchema.parse({
    slice_id: `${REPAIR_PREFIX}${number + 1}`,
    spec: await brief("repair", { round: String(number), spec: plan.spec, failures: failures.join("\n") }),
    files_in_scope: [...new Set(owners.flatMap((task) => task.files_in_scope))],
    forbidden_paths: [...new Set(owners.flatMap((task) => task.forbidden_paths))].filter(stillForbidden),
  });
  return { tip: branch.tip, criteria, repair };
}

function mayTouch(a: string, b: string): boolean {
  return shapesOf([a]).some((x) => shapesOf([b]).some((y) => commonPath(x, y)));
}
