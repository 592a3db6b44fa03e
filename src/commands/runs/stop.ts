import { setTimeout } from "node:timers/promises";
import { repositoryAt } from "../../engine/git/repo.ts";
import { ignoring, UserError } from "../../platform/errors.ts";
import { print } from "../../platform/output.ts";
import { findRun, findRuns } from "./find.ts";

const POLL_MS = 50;
const PATIENCE_MS = 120_000;

/** With no name, it stops the latest run that is running. */
export async function stopRun(name: string | undefined): Promise<void> {
  const repo = repositoryAt(process.cwd());
  const { store } = (await findRuns(repo, name)).find((run) => run.store.runningAs()) ?? (await findRun(repo, name));
  const pid = store.runningAs();
  if (!pid) return print(`${store.name} is not running.`);
  ignoring(["ESRCH"], () => process.kill(pid, "SIGTERM"));
  const limit = Date.now() + PATIENCE_MS;
  while (store.runningAs() === pid) {
    if (Date.now() > limit) throw new UserError(`${store.name} was told to stop, but process ${pid} is still at work.`);
    await setTimeout(POLL_MS);
  }
  print(`Stopped ${store.name}, and kept its work. To go on: domestique runs resume ${store.name}`);
}
