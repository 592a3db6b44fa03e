import { describeAgent } from "../../agents/resolve.ts";
import { counted } from "../../platform/output.ts";
import { decode } from "../../text/bytes.ts";
import { type Bead, Tracker } from "../../trackers/beads/tracker.ts";
import type { Source } from "../execute.ts";
import { gitIn, linesOf } from "../git/repo.ts";
import { describeIssues, invalid } from "../job/read.ts";
import { idSchema, type Settings } from "../job/schema.ts";
import { bullets } from "../output/report.ts";
import type { Run } from "../run.ts";
import { detectedCommands } from "./detected.ts";
import { Custody } from "./epic-claims.ts";
import { drainEpic } from "./epic-drain.ts";
import { Surveyor } from "./epic-reader.ts";

export async function fromEpic(given: string, settings: Settings, ceiling: number): Promise<Source> {
  const { error } = idSchema.safeParse(given);
  if (error) throw invalid(`The epic's id "${given}"`, describeIssues(error));
  const folder = process.cwd();
  const { check, oracle } = detectedCommands(folder, settings);
  const tracker = new Tracker(folder);
  const epic = await tracker.show(given);

  async function plan(run: Run): ReturnType<Source["plan"]> {
    const { crew, display } = run.parts;
    const custody = new Custody(run, tracker, await namesOfUser(run));
    const surveyor = new Surveyor(tracker, epic.id, (bead) => custody.isOurs(bead));
    const survey = await surveyor.survey();
    const worker = await crew.workerFor();
    await run.requireAgents(survey.next.length > 0 ? [worker, crew.reviewer] : []);
    if (!oracle)
      run.warn("No test command was found, so only the review guards each bead. Give one with --check-command.");
    display.say(
      `Worker: ${describeAgent(worker)}\n${counted(survey.open.length, "open bead")}, at most ${ceiling} in this run:`,
    );
    const label = (bead: Bead): string => `${bead.id}: ${bead.title}${survey.next.includes(bead) ? " (ready)" : ""}`;
    for (const line of bullets(survey.open.map(label))) display.say(line);
    // Beads may be added while it runs.
    run.budget(ceiling * run.worstCase(), `for ${counted(ceiling, "bead")}`);
    return () => custody.guardEpic(epic, () => drainEpic({ run, epic, ceiling, tracker, surveyor, custody }, survey));
  }
  const names = { arcId: settings.arc_id ?? `epic-${epic.id}`, branch: `epic/${epic.id}` };
  return { folder, ...names, settings, checks: [check, oracle], oracle, alwaysReview: true, plan };
}

/** What bd may call the user, and what it calls nobody. */
async function namesOfUser({ parts }: Run): Promise<(string | undefined)[]> {
  const identity = await gitIn(parts.repo, ["config", "--get-regexp", "^user\\.(name|email)$"], { allow: [1] });
  const { BEADS_ACTOR, BD_ACTOR, USER } = process.env;
  return ["", BEADS_ACTOR, BD_ACTOR, USER, ...linesOf(decode(identity)).map((line) => line.replace(/^\S+ /, ""))];
}
