// Each command ends by naming the one next step.
import { UserError } from "../../platform/errors.ts";
import type { SessionRun, SessionTask, TaskSession } from "./session.ts";

export interface SessionStep {
  status: "work" | "fix" | "review" | "closed" | "finished" | "blocked" | "stopped";
  task?: string;
  /** The file to hand to the next subagent. */
  brief?: string;
  commit?: string;
  next: string;
}

export function workStep(session: TaskSession, task: SessionTask, status: "work" | "fix"): SessionStep {
  const brief = session.file("work.md");
  const next = `start a new implementer with the line below. When it replies DONE, run \`domestique task review\`.`;
  return { status, task: task.id, brief, next };
}

export function reviewStep(session: TaskSession, task: SessionTask): SessionStep {
  const brief = session.file("review.md");
  const next =
    "start a new reviewer with the line below. Then give its verdict to `domestique task done`, on standard input.";
  return { status: "review", task: task.id, brief, next };
}

export function checkStep(task: SessionTask): SessionStep {
  return { status: "work", task: task.id, next: "run `domestique task review`." };
}

/** Holds the run until the user has had their say. */
export function stop(session: TaskSession, run: SessionRun, reason: string): SessionStep {
  run.stopped = reason;
  session.save();
  session.notes.push(`Stopped: ${reason}.`);
  const next = "stop, and tell the user why. Only if they then ask you to go on, run `domestique task next --resume`.";
  return { status: "stopped", task: run.task?.id, next };
}

export function requireTask({ run }: TaskSession): { run: SessionRun; task: SessionTask } {
  if (!run?.task) throw new UserError("No task is in flight. Run `domestique task next` to start one.");
  return { run, task: run.task };
}
