import type { RunSettings } from "../../project/config.ts";
import type { Run } from "../run.ts";

/** Where a run's tasks come from: a plan file, a job, an epic or a spec. */
export interface RunSource {
  folder: string;
  name: string;
  branch: string;
  /** From the flags and the job. The project's config and detection fill in the rest. */
  settings: RunSettings;
  /** Whether each task is reviewed when the settings do not say. */
  isReviewed: boolean;
  /** Whether each task must pass the suite as well as the check. */
  runsSuiteOnEachTask?: boolean;
  /** The user's plan or job, which need not be committed. */
  file?: string;
  /** Checks and says what will happen, and spends nothing. What it returns does the work. */
  prepare(run: Run): Promise<() => Promise<void>>;
}
