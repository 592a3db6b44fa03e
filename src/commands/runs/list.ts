import { repositoryAt } from "../../engine/git/repo.ts";
import { manifestOf } from "../../engine/records/manifest.ts";
import { RUN_HEADING, runRow, SPEND_HEADING, spendRows } from "../../engine/records/report.ts";
import { spendOfAllRuns } from "../../engine/records/spend-history.ts";
import { viewOf } from "../../engine/records/view.ts";
import { describeTime } from "../../engine/text.ts";
import { columns, print, printable, printJson } from "../../platform/output.ts";
import { findRuns } from "./find.ts";

export async function listRuns({ json }: { json?: boolean }): Promise<void> {
  const repo = repositoryAt(process.cwd());
  const runs = await findRuns(repo);
  const rows = runs.map((log) => {
    const { invocation, spend, updatedAt } = log.state;
    const row = [...runRow(viewOf(log)), describeTime(updatedAt)];
    return invocation?.driver === "session" && spend.calls === 0
      ? row.with(RUN_HEADING.indexOf("SPEND"), "in a session")
      : row;
  });
  if (json) return printJson(runs.map((log) => manifestOf(viewOf(log))));
  if (rows.length === 0) print("There are no runs in this repository.");
  else print(columns([[...RUN_HEADING, "WHEN"], ...rows]).join("\n"));
  const models = spendRows({ spendByRole: new Map(), spendByModel: spendOfAllRuns(repo, runs) });
  const heading = SPEND_HEADING.with(0, "Model").map((title) => title.toUpperCase());
  if (models.length > 0) print(`\n${printable(columns([heading, ...models]).join("\n"))}`);
}
