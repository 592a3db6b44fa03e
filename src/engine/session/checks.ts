import { lstatSync } from "node:fs";
import { join } from "node:path";
import { gitAsync, nulSeparated } from "../../git/run.ts";
import { type CommandsRunner, inPlaceRunner } from "../gate/gate.ts";
import type { SessionRun, TaskSession } from "./session.ts";

/** Each untracked file that git does not ignore, with the time of its last change. */
async function untrackedFiles(top: string): Promise<Map<string, number | undefined>> {
  const paths = nulSeparated(await gitAsync(top, ["ls-files", "-oz", "--exclude-standard"]));
  return new Map(paths.map((path) => [path, lstatSync(join(top, path), { throwIfNoEntry: false })?.ctimeMs]));
}

/** Runs commands in the user's checkout. A file that they create, such as `coverage.out`, is no task's work. */
export function checksRunner(session: TaskSession, run: SessionRun): CommandsRunner {
  const { repo, signal } = session;
  const options = { logPrefix: session.file("last-"), taskId: run.task?.id, timeoutSec: run.timeoutSec, signal };
  const runner = inPlaceRunner(repo, run.commands, options);
  return async (tests, lints) => {
    const before = await untrackedFiles(repo.top);
    const results = await runner(tests, lints);
    session.throwIfInterrupted();
    const written = [...(await untrackedFiles(repo.top))].filter(([path, changedAt]) =>
      // With a task in flight, a file that was there may be the task's own, just reformatted.
      run.task ? !before.has(path) : before.get(path) !== changedAt,
    );
    run.except = [...new Set([...run.except, ...written.map(([path]) => path)])];
    return results;
  };
}
