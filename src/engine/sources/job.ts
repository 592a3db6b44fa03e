import { existsSync, realpathSync } from "node:fs";
import { resolve } from "node:path";
import { expandHome } from "../../platform/folders.ts";
import { mergeSettings, type RunSettings } from "../../project/config.ts";
import { shortHash } from "../checkouts/files.ts";
import { finishRun } from "../finish/finish.ts";
import { titleOf } from "../git/message.ts";
import { sliceProblems } from "../job/problems.ts";
import { invalid, parseJob } from "../job/read.ts";
import type { Slice } from "../job/schema.ts";
import { runBacklog } from "../queue/scheduler.ts";
import type { RunTask } from "../queue/task.ts";
import type { RunSource } from "./source.ts";
import { TaskList } from "./task-list.ts";

function taskOf(slice: Slice): RunTask {
  const { slice_id: id, spec, files_in_scope: scope } = slice;
  const title = titleOf(spec) || id;
  const titleAt = spec.indexOf(title);
  return {
    id,
    spec,
    title,
    summary: titleAt < 0 ? spec : spec.slice(titleAt + title.length).replace(/^[.!]/, ""),
    hash: shortHash(spec),
    scope: scope ?? [],
    // A scope that is given, and empty, allows no change at all.
    forbidden: scope?.length === 0 ? ["**"] : slice.forbidden_paths,
    allowEmpty: slice.allow_noop,
    after: slice.depends_on,
    executor: slice.executor,
    noRetry: slice.no_retry,
  };
}

/** A job file's tasks. A flag wins over the key of its name. */
export async function fromJob(path: string, text: string, flags: RunSettings): Promise<RunSource> {
  const { slices, main_repo = ".", $schema: _, ...job } = await parseJob(path, text);
  const problems = sliceProblems(slices);
  if (job.max_calls !== undefined && job.max_calls !== (job.max_codex_calls ?? job.max_calls))
    problems.push("max_calls and max_codex_calls are one setting, and differ: keep one");
  if (problems.length > 0) throw invalid(path === "-" ? "The job" : path, problems);
  const name = flags.arc_id ?? job.arc_id;
  const tasks = slices.map(taskOf);
  return {
    folder: resolve(expandHome(main_repo)),
    name,
    branch: `domestique/${name}`,
    settings: mergeSettings(job, flags),
    isReviewed: false,
    file: existsSync(path) ? realpathSync(path) : undefined,

    async prepare(run) {
      run.title = tasks.length === 1 ? (tasks[0] as RunTask).title : name;
      const list = await new TaskList(run, {}, tasks).open();
      if (tasks.length === 0) run.warn("The job has no tasks.");
      await list.preview();
      return async () => {
        await run.start();
        await runBacklog(run, list);
        await finishRun(run);
      };
    },
  };
}
