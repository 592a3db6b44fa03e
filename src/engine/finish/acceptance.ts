// Judges a plan's acceptance criteria on the whole branch, and has what fails repaired.
import * as z from "zod";
import { describeFinding, readVerdict } from "../../agents/verdict.ts";
import { fillText } from "../../packs/texts.ts";
import { matcher } from "../../text/globs.ts";
import { shortHash } from "../checkouts/files.ts";
import { explainFailure } from "../gate/command.ts";
import type { PlanContext } from "../gate/task.ts";
import { mergeBases } from "../git/merge.ts";
import { bullets, oneLine } from "../output/text.ts";
import { worstCaseCalls } from "../queue/attempts.ts";
import { runBacklog } from "../queue/scheduler.ts";
import type { RunTask } from "../queue/task.ts";
import { type CriterionRecord, isDone } from "../records/manifest.ts";
import type { Run } from "../run.ts";
import { TaskList } from "../sources/task-list.ts";

export const REPAIR_PREFIX = "repair-round-";
const MAX_ROUNDS = 3;
const ROUNDS_FILE = "rounds.json";

const judgementSchema = z.object({
  id: z.string(),
  evidence: z.string(),
  status: z.enum(["PASS", "NEEDS-WORK", "FAIL", "BLOCKED"]),
  /** The tasks at fault. */
  tasks: z.array(z.string()).default([]),
});
/** An `evaluator_command` may use the job's word for tasks. */
const withTasks = (value: unknown): unknown => ({ tasks: (value as { slices?: unknown })?.slices, ...Object(value) });
const answerSchema = z.object({ criteria: z.array(z.preprocess(withTasks, judgementSchema)) });

type Judgement = z.output<typeof judgementSchema>;

/** One evaluation, saved so that no later invocation pays for it again or gains a round. */
interface Round {
  tip: string;
  criteria: CriterionRecord[];
  /** The task that is to put its failures right. Absent if there are none. */
  repair?: RunTask;
}

export function numberedCriteria({ acceptance = [] }: PlanContext): { id: string; criterion: string }[] {
  return acceptance.map((criterion, index) => ({ id: `AC-${index + 1}`, criterion: oneLine(criterion) }));
}

/** The most launches that judging and repairing can take. */
export function acceptanceCalls(run: Run, { acceptance }: PlanContext): number {
  return acceptance?.length ? MAX_ROUNDS + (MAX_ROUNDS - 1) * worstCaseCalls(run) : 0;
}

function savedRounds(run: Run, context: PlanContext): Round[] {
  const texts = (criteria: { criterion: string }[]): string => criteria.map((it) => oneLine(it.criterion)).join("\n");
  const rounds = run.store.read<Round[]>(ROUNDS_FILE) ?? [];
  return rounds.filter(({ criteria }) => texts(criteria) === texts(numberedCriteria(context)));
}

/** `tasks` are those whose scopes a repair may use. With none, it may change any path. */
export async function judgeAcceptance(run: Run, context: PlanContext, tasks: RunTask[]): Promise<void> {
  const { store, branch, control, records } = run;
  const rounds = savedRounds(run, context);
  for (let number = 1; records.all().every(isDone); number++) {
    control.throwIfEnded();
    let round = rounds[number - 1];
    const repair = round?.repair;
    const isRepaired = repair && (await branch.landed(run.state.origin)).get(repair.id)?.task?.hash === repair.hash;
    // Until it is acted on, a judgement holds only for the commit that it was made on.
    if (!round || (!isRepaired && round.tip !== branch.tip)) {
      round = rounds[number - 1] = await evaluate(run, context, tasks, number);
      store.write(ROUNDS_FILE, rounds);
    }
    run.criteria = round.criteria;
    if (!round.repair) return;
    if (number === MAX_ROUNDS) {
      const failed = round.criteria.filter(({ passed }) => !passed).map(({ id }) => id);
      throw control.end("failed", `${failed.join(", ") || "the full suite"} still failed after ${MAX_ROUNDS} rounds`);
    }
    const list = await new TaskList(run, context, [round.repair]).open();
    run.checkpoint();
    await runBacklog(run, list);
  }
}

/** A `reviewer_command` that stands in for the evaluator gives one verdict, which then holds for every criterion. */
function fromOneVerdict(text: string, context: PlanContext): Judgement[] | undefined {
  const { answer } = readVerdict(text);
  if (!answer) return undefined;
  const { verdict: status, findings, evidence } = answer;
  const said = [evidence, ...findings.map(describeFinding)].join(" ").trim() || `The whole branch got ${status}.`;
  return numberedCriteria(context).map(({ id }) => ({ id, status, evidence: said, tasks: [] }));
}

async function askEvaluator(run: Run, context: PlanContext, tasks: RunTask[], round: number): Promise<Judgement[]> {
  const [base = ""] = await mergeBases(run.repo, run.branch.tip, run.base.tip);
  const brief = await fillText("engine-evaluate", {
    goal: [context.title, context.goal].filter(Boolean).join("\n\n"),
    // Once the user has merged the branch, the base holds the work too.
    base: base === run.branch.tip ? run.state.origin : base,
    criteria: bullets(numberedCriteria(context).map(({ id, criterion }) => `${id}: ${criterion}`)).join("\n"),
    tasks: bullets(tasks.map(({ id, title, scope }) => `${id}: ${title} (${scope.join(", ") || "any path"})`)).join(
      "\n",
    ),
  });
  const evaluator = await run.agents.evaluator();
  const { answer, failure, text } = await run.consult(evaluator, "(evaluation)", round, brief, answerSchema);
  const judgements = failure ? failure.kind === "answer" && fromOneVerdict(text, context) : answer?.criteria;
  if (!judgements) throw run.control.end("stopped", `the evaluator gave no verdict: ${failure?.message}`);
  return judgements;
}

async function evaluate(run: Run, context: PlanContext, tasks: RunTask[], round: number): Promise<Round> {
  const { tip } = run.branch;
  const suite = await run.suite();
  run.display.say(`Judging the acceptance criteria, round ${round} of at most ${MAX_ROUNDS}.`);
  const judgements = await askEvaluator(run, context, tasks, round);

  const judged = numberedCriteria(context).map((criterion) => {
    const own = judgements.filter(({ id }) => id === criterion.id);
    const passed = own.length > 0 && own.every(({ status, evidence }) => status === "PASS" && evidence.trim());
    const evidence = own.map((it) => it.evidence.trim()).join(" ") || "The evaluator gave no evidence.";
    const atFault = tasks.filter(({ id }) => own.some((it) => it.tasks.includes(id)));
    return { record: { ...criterion, passed, evidence }, atFault: atFault.length > 0 ? atFault : tasks };
  });
  const criteria = judged.map(({ record }) => record);
  const failed = judged.filter(({ record }) => !record.passed);
  const failures = bullets(
    failed.map(({ record }) => `${record.id}: ${record.criterion} Evidence: ${record.evidence}`),
  );
  if (suite?.passed === false) failures.push(`- The full suite: ${explainFailure(suite)}`);
  if (failures.length === 0) return { tip, criteria };

  const spec = await fillText("engine-repair", { round: String(round), failures: failures.join("\n") });
  const owners = suite?.passed === false ? tasks : failed.flatMap(({ atFault }) => atFault);
  return { tip, criteria, repair: repairTask(`${REPAIR_PREFIX}${round + 1}`, spec, owners) };
}

/** A repair may change only what the tasks at fault could. */
function repairTask(id: string, spec: string, owners: RunTask[]): RunTask {
  const isUnlimited = owners.some(({ scope }) => scope.length === 0);
  const isForbiddenToAll = (path: string): boolean =>
    owners.every(({ scope, forbidden }) => forbidden.includes(path) || (scope.length > 0 && !overlaps(scope, path)));
  return {
    id,
    title: "Fix what the acceptance criteria found",
    spec,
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
