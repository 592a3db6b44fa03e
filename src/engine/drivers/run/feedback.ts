// What the user tells a run: an answer, a redo, a drop, or more to do. It comes with the command that starts the run,
// or through the inbox while it goes.
import { Exit, UserError } from "../../../platform/errors.ts";
import { loadScanner } from "../../../secrets/scanner.ts";
import type { Feedback } from "../../records/inbox.ts";
import { Inbox } from "../../records/inbox.ts";
import { addTasks, tasksOfFeedback } from "../../sources/added.ts";
import { isDone, questionOf } from "../../task/life.ts";
import { dropTask } from "./drop.ts";
import type { PreparedRun, Run } from "./run.ts";

const POLL_MS = 200;

/** Throws if it cannot be taken. A drop is only looked at here, since it needs the project's checks. */
export function requireValid(run: PreparedRun, feedback: Feedback): void {
  if (feedback.kind === "add") return;
  const { log, request } = run;
  const life = log.life(log.keyOf(feedback.task));
  if (feedback.kind === "answer" && questionOf(life) === undefined) {
    const hint = `\`domestique runs show ${log.folder.name}\` lists the questions.`;
    throw new UserError(`${feedback.task} has asked nothing. ${hint}`, Exit.usage);
  }
  if (request.kind === "epic" && feedback.kind === "redo" && isDone(life) && life.label.isTicked)
    throw new UserError(`${feedback.task} is closed. Reopen it in the tracker, and run this again.`, Exit.usage);
}

/** All but a drop, which `dropTask` takes. */
export async function recordFeedback(run: PreparedRun, feedback: Feedback): Promise<void> {
  const { log, backlog } = run;
  const masked = (text: string): string => loadScanner(run.request.folder).mask(text);
  if (feedback.kind === "answer")
    log.record({ type: "answered", key: log.keyOf(feedback.task), answer: feedback.text });
  if (feedback.kind === "redo") log.record({ type: "redone", key: log.keyOf(feedback.task), note: feedback.text });
  if (feedback.kind === "add")
    addTasks(log, "added", (id) =>
      tasksOfFeedback(feedback.isPasted ? masked(feedback.text) : feedback.text, feedback.isPasted, id),
    );
  await backlog.refresh();
}

export async function dropTasks(run: Run, all: Feedback[]): Promise<void> {
  for (const feedback of all) if (feedback.kind === "drop") await dropTask(run, run.log.keyOf(feedback.task));
}

/** Takes up what arrives in the inbox, for as long as the run could still act on it. */
export class InboxWatch {
  private readonly inbox: Inbox;
  private timer?: NodeJS.Timeout;
  private busy?: Promise<unknown>;

  constructor(private readonly run: Run) {
    this.inbox = new Inbox(run.log.folder);
  }

  open(): void {
    this.timer ??= setInterval(() => void this.look(), POLL_MS);
  }

  /** Returns once all that has arrived is taken up. The command that sent anything later starts the run again. */
  async close(): Promise<void> {
    clearInterval(this.timer);
    this.timer = undefined;
    await this.look();
  }

  private look(): Promise<unknown> {
    this.busy ??= this.run.control
      .endOnError(() => this.takeAll())
      .finally(() => {
        this.busy = undefined;
      });
    return this.busy;
  }

  private async takeAll(): Promise<void> {
    const { run, inbox } = this;
    for (let next = inbox.oldest(); next && !run.control.ending; next = inbox.oldest()) {
      run.log.record({ type: "handled", request: next.name, refusal: await this.take(next.feedback) });
      inbox.remove(next.name);
    }
  }

  /** Returns why it is refused, if it is. */
  private async take(all: Feedback[]): Promise<string | undefined> {
    const { run } = this;
    try {
      await run.alone(async () => {
        await run.backlog.refresh();
        for (const feedback of all) requireValid(run, feedback);
        for (const feedback of all) await recordFeedback(run, feedback);
      });
      await dropTasks(run, all);
      return undefined;
    } catch (error) {
      if (error instanceof UserError) return error.message;
      throw error;
    }
  }
}
