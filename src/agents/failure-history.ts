// Whose fault a failure is, where one launch cannot tell: the same error on two tasks is the client's.
import { type AgentFailure, isTemporary, needsPerson } from "../clients/headless-failure.ts";
import type { Agent } from "./resolve.ts";
import type { AgentReply } from "./run.ts";

/** How often one task is launched into the same error before that is taken for lasting. */
const MAX_TRIES = 3;

/** The launches of one task, by one agent, that have failed in a row. */
interface Streak {
  error: string;
  count: number;
  /** The number of launches that had started when the first failed. */
  since: number;
}

/** What a run knows of one client in one role. */
interface AgentHistory {
  streaks: Map<string, Streak>;
  /** The number of the latest launch in which the model did some work. */
  lastWorking: number;
  inFlight: number;
}

/** Without what differs from one launch to the next, such as a request's id, a count or a checkout's name. */
function errorOf({ message }: AgentFailure): string {
  return message.replace(/[\w-]*\d[\w-]*|\b(?:req|err|ses|msg)_\w+/g, "#");
}

/** Whether its kind may be wrong, or says nothing of whose fault it is. */
function isUnexplained(failure: AgentFailure): boolean {
  if (needsPerson(failure)) return failure.isGuess === true;
  return (
    failure.kind === "api" || (failure.isBeforeWork === true && ["crash", "prompt_too_long"].includes(failure.kind))
  );
}

/**
 * Classes an unexplained failure by what happens next. At first it is an `outage`, so the task waits and uses no attempt.
 * It needs a person once a second task meets it, or one task keeps meeting it. It stays the task's only if the model
 * works on other tasks meanwhile, or on this one before each failure.
 */
export class FailureHistory {
  private launches = 0;
  private readonly agents = new Map<string, AgentHistory>();

  /** Launches the agent with `start`, and returns the reply with its failure classed. */
  async watch<Answer>(
    task: string,
    { executor, role }: Pick<Agent, "executor" | "role">,
    start: () => Promise<AgentReply<Answer>>,
  ): Promise<AgentReply<Answer>> {
    const key = `${executor} ${role}`;
    const history = this.agents.get(key) ?? { streaks: new Map(), lastWorking: 0, inFlight: 0 };
    this.agents.set(key, history);
    const launch = ++this.launches;
    history.inFlight++;
    const reply = await start().finally(() => history.inFlight--);
    const { failure } = reply;
    if (!failure?.isBeforeWork) history.lastWorking = Math.max(history.lastWorking, launch);
    if (failure && isUnexplained(failure)) return { ...reply, failure: this.classed(failure, task, launch, history) };
    if (!failure || !isTemporary(failure)) history.streaks.delete(task);
    return reply;
  }

  private classed(
    failure: AgentFailure,
    task: string,
    launch: number,
    { streaks, lastWorking, inFlight }: AgentHistory,
  ): AgentFailure {
    const streak = streaks.get(task) ?? { count: 0, since: this.launches };
    const error = errorOf(failure);
    streaks.set(task, { error, count: streak.count + 1, since: streak.since });
    const hasWorkedSince = ({ since }: Pick<Streak, "since">): boolean => lastWorking > since;
    const clients: AgentFailure = needsPerson(failure) ? failure : { ...failure, kind: "client" };

    // Launches that were in flight together may have met one passing fault, so they count as one.
    const isOnSecondTask = [...streaks].some(
      ([other, earlier]) =>
        other !== task && earlier.error === error && earlier.since < launch && !hasWorkedSince(earlier),
    );
    if (failure.isBeforeWork && isOnSecondTask) return clients;
    // The same brief would be too long again.
    if (failure.kind === "prompt_too_long") return failure;
    const isLasting = streak.count + 1 >= MAX_TRIES;
    if (isLasting && hasWorkedSince(streak)) return failure;
    // A launch that is still at work may yet show that the client is sound.
    return isLasting && inFlight === 0 ? clients : { ...failure, kind: "outage" };
  }
}
