import { describeFinding } from "../../agents/verdict.ts";
import { errorMessage } from "../../platform/errors.ts";
import { type Bead, isClosed, isEpic, type Tracker } from "../../trackers/beads/tracker.ts";
import { checkpoint, runSuite } from "../finish.ts";
import { MAX_FOLLOW_UPS } from "../gate/briefs.ts";
import { listed } from "../gate/scope.ts";
import { type Task, taskOf } from "../job/schedule.ts";
import { sliceSchema } from "../job/schema.ts";
import { oneLine } from "../output/display.ts";
import { isDone, type TaskRecord } from "../records.ts";
import type { Run } from "../run.ts";
import { describeFailure } from "../task/launch.ts";
import { dropProgress } from "../task/progress.ts";
import { land, runTask } from "../task/task.ts";
import type { Custody } from "./epic-claims.ts";
import type { Survey, Surveyor } from "./epic-reader.ts";

/** The tracker, and what grants a client its permissions: changing those is a person's decision. */
const OFF_LIMITS = [".beads", ".claude/settings*.json", ".codex/{config.toml,hooks.json,rules}", ".mcp.json"];

interface Drain {
  run: Run;
  epic: Bead;
  ceiling: number;
  tracker: Tracker;
  surveyor: Surveyor;
  custody: Custody;
}

/** Takes an epic's beads one at a time. It returns only if all are closed and the suite passes. */
export async function drainEpic(drain: Drain, first: Survey): Promise<void> {
  const { run, epic, ceiling, tracker, surveyor, custody } = drain;
  for (const [id] of await run.landed(run.parts.base)) {
    const earlier = id && run.saved(id);
    if (earlier && isDone(earlier)) run.records.set(id, earlier);
  }
  let survey = (await custody.recover(first)) ? await surveyor.survey() : first;
  for (let taken = 0; ; survey = await surveyor.survey()) {
    const bead = await surveyor.pick(survey);
    // Even a run that is stopping must close or release the bead of a killed one.
    if (!bead || !custody.claimOn(bead.id)) run.throwIfEnded();
    if (!bead) break;
    if (isEpic(bead)) await tracker.close(bead.id, "All of its children are closed");
    else if (taken++ < ceiling) await take(drain, bead, survey);
    else {
      const reason = `the ceiling of ${ceiling} beads is reached, with ${survey.open.length} open. Run again to go on`;
      throw run.end("stopped", reason);
    }
  }
  if (!survey.parents.has(epic.id)) throw run.end("blocked", `${epic.id} has no children. Break it into beads first`);
  const waiting = survey.open.map(({ id, status, assignee }) => `${id} (${status}${assignee && `, with ${assignee}`})`);
  if (waiting.length > 0) throw run.end("blocked", `no bead is ready, and these remain: ${listed(waiting)}`);
  await requireGreenSuite(run, "every bead is closed, but the full suite is red");
  if (!isClosed(await tracker.show(epic.id))) run.nextCommands.push(`bd close ${epic.id}`);
}

async function requireGreenSuite(run: Run, otherwise: string): Promise<void> {
  const suite = await runSuite(run);
  if (suite?.passed === false) throw run.end("stopped", `${otherwise}: ${describeFailure(suite)}. See oracle.log`);
}

function taskFor(bead: Bead, epic: Bead, isParent: boolean): Task {
  const sections = { Design: bead.design, "Done-criteria": bead.acceptance_criteria, Notes: bead.notes };
  const details = Object.entries(sections).flatMap(([name, text]) => (text ? `${name}:\n${text}` : []));
  const spec = [bead.title, bead.description, ...details, `This is one task of the epic "${epic.title}".`];
  const slice = { slice_id: bead.id, spec: spec.filter(Boolean).join("\n\n"), files_in_scope: ["**"] };
  // A parent's children may have done all of its work.
  return taskOf(sliceSchema.parse({ ...slice, forbidden_paths: OFF_LIMITS, allow_noop: isParent }));
}

async function take(drain: Drain, bead: Bead, survey: Survey): Promise<void> {
  const { run, epic, surveyor, custody } = drain;
  const { branch } = run.parts;
  const { id } = bead;
  const task = taskFor(bead, epic, survey.parents.has(id));
  const record = run.enlist(task);
  await checkpoint(run);
  // Only a commit made under the claim counts: a bead that has an older one was reopened, and needs more work.
  const claim = custody.claimOn(id);
  const commit = claim && (await run.landed(claim.tip)).get(id);
  try {
    if (commit) {
      run.update(record, { ...run.saved(id), state: "integrated", commit_sha: commit.sha, branch: branch.name });
      dropProgress(run, id);
    } else {
      // Each later bead starts from a result that has passed it.
      if (run.suiteResults.size === 0)
        await requireGreenSuite(run, "the suite is red before any work, so nothing was spent");
      await custody.claim(bead, survey);
      const passed = await runTask(run, task, branch.tip);
      if (passed) await land(run, [passed]);
      else run.end("stopped", `${id}: ${record.reason}`);
    }
  } finally {
    if (!isDone(record)) await custody.release(id);
    await custody.reopenStrays(await surveyor.survey());
  }
  await fileFollowUps(drain, record);
  const result = record.commit_sha ? `committed as ${record.commit_sha.slice(0, 12)}` : "found to need no change";
  if (isDone(record)) await custody.close(id, `Reviewed and ${result} on ${branch.name}`);
  run.throwIfEnded();
}

/** Side work that cannot be filed is still in the report, and must not keep its bead open. */
async function fileFollowUps({ run, tracker }: Drain, record: TaskRecord): Promise<void> {
  const remarks = record.verdicts.flatMap(({ verdict, findings }) => (verdict === "PASS" ? findings : []));
  const texts = [...record.follow_ups, ...remarks.slice(0, MAX_FOLLOW_UPS).map(describeFinding)].map(oneLine);
  try {
    const filed = await tracker.file(texts, record.slice_id);
    if (filed.length > 0) run.update(record, { filed_beads: filed.map(({ id, title }) => `${title} (${id})`) });
  } catch (error) {
    run.warn(`The follow-ups of ${record.slice_id} are not all filed: ${errorMessage(error)}`);
  }
}
