import { repositoryAt } from "../../engine/git/repo.ts";
import { manifestOf } from "../../engine/records/manifest.ts";
import { describeSpend } from "../../engine/records/report.ts";
import { viewOf } from "../../engine/records/view.ts";
import { describeTime } from "../../engine/text.ts";
import { columns, print, printJson } from "../../platform/output.ts";
import { findRuns } from "./find.ts";

export async function listRuns({ json }: { json?: boolean }): Promise<void> {
  const runs = await findRuns(repositoryAt(process.cwd()));
  const rows = runs.map((log) => {
    const { name, outcome, tasks, spend, branch } = viewOf(log);
    const done = `${tasks.filter(({ isDone }) => isDone).length}/${tasks.length}`;
    const cost =
      log.state.invocation?.driver === "session" && spend.calls === 0 ? "in a session" : describeSpend(spend);
    return [name, outcome, done, cost, branch, describeTime(log.state.updatedAt)];
  });
  if (json) printJson(runs.map((log) => manifestOf(viewOf(log))));
  else if (rows.length === 0) print("There are no runs in this repository.");
  else print(columns([["RUN", "OUTCOME", "DONE", "SPEND", "BRANCH", "WHEN"], ...rows]).join("\n"));
}
