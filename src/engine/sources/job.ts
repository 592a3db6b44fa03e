import { existsSync, realpathSync } from "node:fs";
import { resolve } from "node:path";
import { findRepository } from "../../git/repository.ts";
import { homeFolder } from "../../platform/folders.ts";
import type { Source } from "../execute.ts";
import { checkpoint } from "../finish.ts";
import { invalid, readJob } from "../job/read.ts";
import { schedule } from "../job/schedule.ts";
import type { Settings } from "../job/schema.ts";
import { enlist, printSchedule, runFleet } from "../scheduler.ts";

/** A job file's slices. A flag wins over the key of its name. */
export async function fromJob(path: string, flags: Settings): Promise<Source> {
  const { slices, main_repo = ".", ...job } = await readJob(path);
  const folder = resolve(main_repo.replace(/^~(?=\/|$)/, homeFolder));
  const { tasks, problems } = schedule(slices, findRepository(folder)?.top);
  if (job.max_calls !== undefined && job.max_calls !== (job.max_codex_calls ?? job.max_calls)) {
    problems.push("max_calls and max_codex_calls are one setting, and differ: keep one");
  }
  if (problems.length > 0) throw invalid(path === "-" ? "The job" : path, problems);
  const settings = { ...job, max_calls: flags.max_codex_calls ?? job.max_calls, ...flags };
  const arcId = flags.arc_id ?? job.arc_id;
  const { check_command, oracle_command } = settings;
  return {
    folder,
    arcId,
    branch: `domestique/${arcId}`,
    settings,
    checks: [check_command],
    // Slices that each pass may fail together. A check that asks for its task cannot judge the whole, though.
    oracle: oracle_command ?? (check_command?.includes("DOMESTIQUE_") ? undefined : check_command),
    jobFile: existsSync(path) ? realpathSync(path) : undefined,

    async plan(run) {
      const { crew } = run.parts;
      const todo = await enlist(run, tasks);
      const workers = await Promise.all(todo.map((task) => crew.workerFor(task)));
      await run.requireAgents(todo.length > 0 ? [...workers, crew.reviewer] : []);
      if (tasks.length === 0) run.warn("The job has no slices.");
      await printSchedule(run, tasks, todo);
      run.budget(todo.reduce((sum, task) => sum + run.worstCase(task), 0));
      return async () => {
        await checkpoint(run);
        await runFleet(run, tasks, todo);
      };
    },
  };
}
