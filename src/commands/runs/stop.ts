import { setTimeout } from "node:timers/promises";
import { repositoryAt } from "../../engine/git/repo.ts";
import { RunFolder } from "../../engine/records/log.ts";
import { runNames } from "../../engine/records/names.ts";
import { ignoring, UserError } from "../../platform/errors.ts";
import { listed, print } from "../../platform/output.ts";
import { findRun } from "./find.ts";

const POLL_MS = 50;
const PATIENCE_MS = 120_000;

/** With no name, it stops the latest run that is running. The other runs of its command stop with it. */
export async function stopRun(name: string | undefined): Promise<void> {
  const repo = repositoryAt(process.cwd());
  const { folder, state } = await findRun(repo, name, (run) => run.folder.runningAs() !== undefined);
  const pid = folder.runningAs();
  const isSession = state.invocation?.driver === "session" && !state.result;
  if (!pid)
    return print(`${folder.name} is ${isSession ? "in a session, which you stop in its client" : "not running"}.`);
  const atWork = (): string[] => runNames(repo).filter((it) => new RunFolder(repo, it).runningAs() === pid);
  const names = atWork();
  ignoring(["ESRCH"], () => process.kill(pid, "SIGTERM"));
  const limit = Date.now() + PATIENCE_MS;
  while (atWork().length > 0) {
    if (Date.now() > limit)
      throw new UserError(`${folder.name} was told to stop, but process ${pid} is still at work.`);
    await setTimeout(POLL_MS);
  }
  const resume = `domestique runs resume ${folder.name}`;
  print(
    names.length > 1
      ? `Stopped ${listed(names)}, which one command started, and kept their work. That command goes on with them all. For one: ${resume}`
      : `Stopped ${folder.name}, and kept its work. To go on: ${resume}`,
  );
}
