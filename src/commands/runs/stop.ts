import { setTimeout } from "node:timers/promises";
import { repositoryAt } from "../../engine/git/repo.ts";
import { ignoring, UserError } from "../../platform/errors.ts";
import { print } from "../../platform/output.ts";
import { findRun } from "./find.ts";

const POLL_MS = 50;
const PATIENCE_MS = 120_000;

/** With no name, it stops the latest run that is running. */
export async function stopRun(name: string | undefined): Promise<void> {
  const { folder } = await findRun(repositoryAt(process.cwd()), name, (run) => run.folder.runningAs() !== undefined);
  const pid = folder.runningAs();
  if (!pid) return print(`${folder.name} is not running.`);
  ignoring(["ESRCH"], () => process.kill(pid, "SIGTERM"));
  const limit = Date.now() + PATIENCE_MS;
  while (folder.runningAs() === pid) {
    if (Date.now() > limit)
      throw new UserError(`${folder.name} was told to stop, but process ${pid} is still at work.`);
    await setTimeout(POLL_MS);
  }
  print(`Stopped ${folder.name}, and kept its work. To go on: domestique runs resume ${folder.name}`);
}
