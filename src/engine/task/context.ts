import type { Agent } from "../../agents/resolve.ts";
import type { AgentReply } from "../../agents/run.ts";
import type { CheckoutPool } from "../checkouts/pool.ts";
import type { GateTask } from "../gate/task.ts";
import type { SetupOptions, StepPlace } from "./setup.ts";
import type { WorkingStart } from "./start.ts";

export interface RunnerOptions extends SetupOptions {
  /** Where the user is, which decides the package that is checked. */
  folder: string;
  /** The user's refs, of which each checkout gets copies. */
  refs: Map<string, string>;
  warn(text: string): void;
  /** Every model launch goes through this, to be counted or delayed. It may throw. */
  launch<Answer>(id: string, agent: Agent, start: () => Promise<AgentReply<Answer>>): Promise<AgentReply<Answer>>;
  onActivity?(id: string, line: string): void;
}

/** What every step of a run has, once the starting commit has been tried. */
export interface StepContext extends RunnerOptions, WorkingStart {
  pool: CheckoutPool;
}

export interface StepRequest {
  at: StepPlace;
  task: GateTask;
  /** The commit that the task builds on. */
  start: string;
  /** The checks that fail already, and that this task need not mend. */
  tolerated?: string[];
}
