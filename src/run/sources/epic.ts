import { rmSync } from "node:fs";
import { type Bead, Tracker } from "../../beads/tracker.ts";
import { detectTestCommand } from "../../facts/detect.ts";
import { describeFinding } from "../../review/verdict.ts";
import { decode } from "../../system/bytes.ts";
import { describeAgent } from "../cast.ts";
import type { Source } from "../conduct.ts";
import { checkpoint, runSuite } from "../finish.ts";
import { gitIn, linesOf, repositoryAt } from "../git/repo.ts";
import { describeIssues, invalid } from "../job/read.ts";
import { type Task, taskOf } from "../job/schedule.ts";
import { idSchema, type Settings, sliceSchema } from "../job/schema.ts";
import { bullets } from "../output/report.ts";
import { isDone, type TaskRecord } from "../records.ts";
import type { Run } from "../run.ts";
import { listed } from "../task/gate.ts";
import { describeFailure } from "../task/launch.ts";
import { dropProgress } from "../task/progress.ts";
import { land, runTask } from "../task/task.ts";
import { type Survey, Surveyor } from "./epic-survey.ts";

/** The tracker, and what grants a client its permissions: changing those is a person's decision. */
const OFF_LIMITS = [".beads", ".claude/settings*.json", ".codex/{config.toml,hooks.json,rules}", ".mcp.json"];

/** Written before a bead is claimed, and removed once it is closed or released. */
interface Claim {
  bead: string;
  /** Where the branch was. */
  tip: string;
  assignee: string;
}

/** For a source that has no job file to name its commands. */
export function detectedCommands(folder: string, settings: Settings): { check?: string; oracle?: string } {
  const check = settings.check_command ?? detectTestCommand(repositoryAt(folder).top) ?? settings.oracle_command;
  return { check, oracle: settings.oracle_command ?? check };
}

export async function fromEpic(given: string, settings: Settings, ceiling: number): Promise<Source> {
  const { error } = idSchema.safeParse(given);
  if (error) throw invalid(`The epic's id "${given}"`, describeIssues(error));
  const folder = process.cwd();
  const { check, oracle } = detectedCommands(folder, settings);
  const tracker = new Tracker(folder);
  const epic = await tracker.show(given);
  const names = { arcId: settings.arc_id ?? `epic-${epic.id}`, branch: `epic/${epic.id}` };
  const plan = (run: Run): ReturnType<Source["plan"]> => new Drain(run, tracker, epic, ceiling).plan();
  return { folder, ...names, settings, checks: [check, oracle], oracle, alwaysReview: true, plan };
}

function taskFor(bead: Bead, epic: Bead, isParent: boolean): Task {
  const sections = { Design: bead.design, "Done-criteria": bead.acceptance_criteria, Notes: bead.notes };
  const details = Object.entries(sections).flatMap(([name, text]) => (text ? `${name}:\n${text}` : []));
  const spec = [bead.title, bead.description, ...details, `This is one task of the epic "${epic.title}".`];
  const slice = { slice_id: bead.id, spec: spec.filter(Boolean).join("\n\n"), files_in_scope: ["**"] };
  // A parent's children may have done all of its work.
  return taskOf(sliceSchema.parse({ ...slice, forbidden_paths: OFF_LIMITS, allow_noop: isParent }));
}

/** Takes an epic's beads one at a time. At every step, a kill leaves enough behind for the next run to go on. */
class Drain {
  private closed = 0;
  private suiteChecked = false;

  constructor(
    private readonly run: Run,
    private readonly tracker: Tracker,
    private readonly epic: Bead,
    private readonly ceiling: number,
  ) {}

  private claim(): Claim | undefined {
    return this.run.parts.store.read("claim.json");
  }

  async plan(): ReturnType<Source["plan"]> {
    const { run, epic, ceiling } = this;
    const { repo, crew, display, oracle } = run.parts;
    const names = linesOf(
      decode(await gitIn(repo, ["config", "--get-regexp", "^user\\.(name|email)$"], { allow: [1] })),
    );
    const { BEADS_ACTOR, BD_ACTOR, USER } = process.env;
    const us = ["", BEADS_ACTOR, BD_ACTOR, USER, ...names.map((line) => line.replace(/^\S+ /, ""))];
    const surveyor = new Surveyor(
      this.tracker,
      epic.id,
      ({ id, assignee }) => us.includes(assignee) || this.claim()?.bead === id,
    );
    const survey = await surveyor.survey();
    const worker = await crew.workerFor();
    await run.requireAgents(survey.next.length > 0 ? [worker, crew.reviewer] : []);
    if (!oracle)
      run.warn("No test command was found, so only the review guards each bead. Give one with --check-command.");
    display.say(`Worker: ${describeAgent(worker)}\n${survey.open.length} open beads, at most ${ceiling} in this run:`);
    const label = (bead: Bead): string => `${bead.id}: ${bead.title}${survey.next.includes(bead) ? " (ready)" : ""}`;
    for (const line of bullets(survey.open.map(label))) display.say(line);
    // Beads may be added while it runs.
    run.budget(ceiling * run.worstCase());
    return () => this.drain(surveyor, survey);
  }

  private async drain(surveyor: Surveyor, first: Survey): Promise<void> {
    const { run, tracker, epic } = this;
    for (const [id] of await run.landed(run.parts.base)) {
      const earlier = id && run.saved(id);
      if (earlier && isDone(earlier)) run.records.set(id, earlier);
    }
    let survey = first;
    for (let [bead] = survey.next; bead; survey = await surveyor.survey(), [bead] = survey.next) {
      run.throwIfEnded();
      if (bead.issue_type === "epic") await tracker.close(bead.id, "All of its children are closed");
      else if (this.closed < this.ceiling) await this.take(await tracker.show(bead.id), survey.parents.has(bead.id));
      else
        throw run.end(
          "stopped",
          `the ceiling of ${this.ceiling} beads is reached, with ${survey.open.length} open. Run again to go on`,
        );
    }
    if (!survey.parents.has(epic.id)) throw run.end("blocked", `${epic.id} has no children. Break it into beads first`);
    const waiting = survey.open.map(
      ({ id, status, assignee }) => `${id} (${status}${assignee && `, with ${assignee}`})`,
    );
    if (waiting.length > 0) throw run.end("blocked", `no bead is ready, and these remain: ${listed(waiting)}`);
    // Some releases of bd close an epic along with its last child.
    if ((await tracker.show(epic.id)).status !== "closed") run.nextCommands.push(`bd close ${epic.id}`);
  }

  private async take(bead: Bead, isParent: boolean): Promise<void> {
    const { run, tracker } = this;
    const { store, branch } = run.parts;
    const task = taskFor(bead, this.epic, isParent);
    const wasClaimed = bead.status === "in_progress";
    const earlier = wasClaimed && this.claim()?.bead === bead.id ? this.claim() : undefined;
    const claim = earlier ?? { bead: bead.id, tip: branch.tip, assignee: wasClaimed ? "" : bead.assignee };
    const record = run.enlist(task);
    await checkpoint(run);
    // A bead that is open again in spite of its commit was reopened, and needs more work.
    const commit = wasClaimed ? (await run.landed(earlier?.tip)).get(bead.id) : undefined;
    if (commit) {
      run.update(record, { ...run.saved(bead.id), state: "integrated", commit_sha: commit.sha, branch: branch.name });
      dropProgress(run, bead.id);
    } else {
      let held = wasClaimed;
      try {
        await this.requireGreenSuite();
        store.write("claim.json", claim);
        if (!wasClaimed) await tracker.claim(bead);
        held = true;
        const passed = await runTask(run, task, branch.tip);
        if (passed) await land(run, [passed]);
        else run.end("stopped", `${bead.id}: ${record.reason}`);
      } finally {
        // This also reopens a bead that its own worker closed.
        if (held && !isDone(record)) await tracker.release(bead.id, claim.assignee);
      }
    }
    await this.fileFollowUps(record);
    if (isDone(record)) {
      await tracker.close(
        bead.id,
        `Reviewed and committed as ${record.commit_sha?.slice(0, 12) ?? "no change"} on ${branch.name}`,
      );
      this.closed++;
    }
    rmSync(store.file("claim.json"), { force: true });
    run.throwIfEnded();
  }

  private async requireGreenSuite(): Promise<void> {
    const suite = this.suiteChecked ? undefined : await runSuite(this.run);
    this.suiteChecked = true;
    if (suite?.passed !== false) return;
    const reason = `the suite is red before any work, so nothing was spent: ${describeFailure(suite)}. See oracle.log`;
    throw this.run.end("stopped", reason);
  }

  private async fileFollowUps(record: TaskRecord): Promise<void> {
    const passing = record.verdicts.filter(({ verdict }) => verdict === "PASS");
    const titles = new Set([...record.follow_ups, ...passing.flatMap(({ findings }) => findings.map(describeFinding))]);
    const filed = await this.tracker.file([...titles], record.slice_id);
    if (filed.length > 0) this.run.update(record, { filed_beads: filed.map(({ id, title }) => `${title} (${id})`) });
  }
}
