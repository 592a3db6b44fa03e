// Judging a plan's acceptance criteria on the whole branch: the brief, the answer, and the repair of what fails.
import * as z from "zod";
import type { AnswerFormat } from "../../agents/answer.ts";
import { jsonAnswer } from "../../agents/answer.ts";
import { describeFinding, readVerdict } from "../../agents/verdict.ts";
import { fillText } from "../../packs/texts.ts";
import { matcher } from "../../text/globs.ts";
import type { CheckJob } from "../gate/checks.ts";
import { runOn } from "../gate/checks.ts";
import { bullets, oneLine } from "../text.ts";
import { describeFailure, explainFailure, outputTail } from "../workspace/command.ts";
import { shortHash } from "../workspace/files.ts";
import type { Observed } from "../workspace/observed.ts";
import { describeDecisions } from "./briefs.ts";
import type { Round, SuiteResult } from "./ending.ts";
import type { Life } from "./life.ts";
import { planLinesIn } from "./plan-lines.ts";
import type { Plan, Task } from "./task.ts";

export const REPAIR_PREFIX = "repair-round-";

const judgementSchema = z.object({
  id: z.string(),
  evidence: z.string(),
  status: z.enum(["PASS", "NEEDS-WORK", "FAIL", "BLOCKED"]),
  /** The tasks at fault. */
  tasks: z.array(z.string()).default([]),
});
/** An `evaluator_command` may use the job's word for tasks. */
const withTasks = (value: unknown): unknown => ({ tasks: (value as { slices?: unknown })?.slices, ...Object(value) });
const judgementsSchema = z.object({ criteria: z.array(z.preprocess(withTasks, judgementSchema)) });

export type Judgement = z.output<typeof judgementSchema>;

export function numberedCriteria({ acceptance }: Plan): { id: string; criterion: string }[] {
  return acceptance.map((criterion, index) => ({ id: `AC-${index + 1}`, criterion: oneLine(criterion) }));
}

/** Those that no command has settled. */
export function openCriteria(plan: Plan, settled: Judgement[]): { id: string; criterion: string }[] {
  return numberedCriteria(plan).filter(({ id }) => !settled.some((it) => it.id === id));
}

/** Runs each criterion's `Verify:` commands. One that passed before any work proves nothing, and is left to the evaluator. */
export async function verifyCriteria(
  plan: Plan,
  job: Pick<CheckJob, "testbed" | "place" | "commit" | "parent">,
): Promise<{ settled: Judgement[]; idle: string[] }> {
  const [settled, idle]: [Judgement[], string[]] = [[], []];
  for (const [index, { id }] of numberedCriteria(plan).entries()) {
    const { verify: tests = [] } = planLinesIn(plan.acceptance[index] as string);
    if (tests.length === 0 || plan.isUntrusted) continue;
    const on = (commit: string, purpose: "change" | "experiment", name: string): Promise<Observed[]> =>
      runOn(job, { commit, tests, lints: [], purpose, logName: `${id}${name}` });
    const failed = (await on(job.commit, "change", "")).find(({ passed }) => !passed);
    const commands = tests.map((command) => `\`${command}\``).join(" and ");
    const passedBefore =
      !failed &&
      !job.testbed.isInPlace &&
      (await on(job.parent, "experiment", "-before")).every(({ passed }) => passed);
    if (passedBefore) idle.push(id);
    else
      settled.push({
        id,
        tasks: [],
        status: failed ? "FAIL" : "PASS",
        evidence: failed ? `${describeFailure(failed)}: ${outputTail(failed, 1500)}` : `${commands} exits 0.`,
      });
  }
  return { settled, idle };
}

/** A judgement of each criterion. A reviewer gives one verdict instead, which then holds for them all. */
export function judgementFormat(plan: Plan): AnswerFormat<Judgement[]> {
  return {
    schema: judgementsSchema,
    read(reply) {
      const each = jsonAnswer(judgementsSchema).read(reply);
      if (each.answer) return { answer: each.answer.criteria };
      const { answer } = readVerdict(reply);
      if (!answer) return each;
      const { verdict: status, findings, evidence } = answer;
      const said = [evidence, ...findings.map(describeFinding)].join(" ").trim() || `The whole branch got ${status}.`;
      return { answer: numberedCriteria(plan).map(({ id }) => ({ id, status, evidence: said, tasks: [] })) };
    },
  };
}

/** `base` is the commit before the plan's work. */
export function acceptanceBrief(
  plan: Plan,
  { base, settled, lives, inSession }: { base: string; settled: Judgement[]; lives: Life[]; inSession?: boolean },
): Promise<string> {
  const tasks = plan.tasks.map(({ id, title, scope }) => `${id}: ${title} (${scope.join(", ") || "any path"})`);
  return fillText("engine-evaluate", {
    goal: [plan.title, plan.goal].filter(Boolean).join("\n\n"),
    base,
    session: inSession ? "yes" : "",
    criteria: bullets(openCriteria(plan, settled).map(({ id, criterion }) => `${id}: ${criterion}`)).join("\n"),
    tasks: bullets(tasks).join("\n"),
    decisions: bullets(lives.flatMap(describeDecisions)).join("\n"),
  });
}

/** A criterion that is skipped, or has no evidence, fails. So does the round, if the suite is red. */
export async function roundOf(
  plan: Plan,
  answers: Judgement[],
  {
    tip,
    number,
    suite: whole,
    settled,
    idle,
  }: { tip: string; number: number; suite?: SuiteResult; settled: Judgement[]; idle: string[] },
): Promise<Round> {
  const judgements = [...settled, ...answers.filter(({ id }) => !settled.some((it) => it.id === id))];
  // A test that failed before is no task's fault, so no repair is paid for.
  const suite = whole?.isOnlyOld && whole.result.tests?.failed ? undefined : whole?.result;
  const judged = numberedCriteria(plan).map((criterion) => {
    const own = judgements.filter(({ id }) => id === criterion.id);
    const passed = own.length > 0 && own.every(({ status, evidence }) => status === "PASS" && evidence.trim());
    const said = own.map((it) => it.evidence.trim()).join(" ") || "The evaluator gave no evidence.";
    const evidence = idle.includes(criterion.id)
      ? `Its command passed before any work, so it proves nothing. ${said}`
      : said;
    const atFault = plan.tasks.filter(({ id }) => own.some((it) => it.tasks.includes(id)));
    return { result: { ...criterion, passed, evidence }, atFault: atFault.length > 0 ? atFault : plan.tasks };
  });
  const criteria = judged.map(({ result }) => result);
  const failed = judged.filter(({ result }) => !result.passed);
  const failures = bullets(
    failed.map(({ result }) => `${result.id}: ${result.criterion} Evidence: ${result.evidence}`),
  );
  if (suite?.passed === false) failures.push(`- The full suite: ${explainFailure(suite)}`);
  if (failures.length === 0) return { tip, criteria };

  const spec = await fillText("engine-repair", { round: String(number), failures: failures.join("\n") });
  const owners = suite?.passed === false ? plan.tasks : failed.flatMap(({ atFault }) => atFault);
  const wording = { id: `${REPAIR_PREFIX}${number + 1}`, title: "Fix what the acceptance criteria found", spec };
  return { tip, criteria, repair: repairTask(wording, owners) };
}

/** A repair may change only what the tasks at fault could. */
export function repairTask({ id, title, spec }: Pick<Task, "id" | "title" | "spec">, owners: Task[]): Task {
  const isUnlimited = owners.some(({ scope }) => scope.length === 0);
  const isForbiddenToAll = (path: string): boolean =>
    owners.every(({ scope, forbidden }) => forbidden.includes(path) || (scope.length > 0 && !overlaps(scope, path)));
  return {
    id,
    isNamed: true,
    kind: "repair",
    isUntrusted: owners.some(({ isUntrusted }) => isUntrusted),
    title,
    spec,
    summary: "",
    hash: shortHash(spec),
    scope: isUnlimited ? [] : [...new Set(owners.flatMap(({ scope }) => scope))],
    forbidden: [...new Set(owners.flatMap(({ forbidden }) => forbidden))].filter(isForbiddenToAll),
    allowEmpty: false,
    after: [],
  };
}

function overlaps(scope: string[], path: string): boolean {
  return matcher(scope)(path) || scope.some(matcher([path], { below: true }));
}
