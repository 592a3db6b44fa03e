import { repositoryAt } from "../../engine/git/repo.ts";
import { describeSpend, describeTime } from "../../engine/output/text.ts";
import { isDone } from "../../engine/records/manifest.ts";
import { columns, print, printJson } from "../../platform/output.ts";
import { findRuns } from "./find.ts";

export async function listRuns({ json }: { json?: boolean }): Promise<void> {
  const runs = await findRuns(repositoryAt(process.cwd()));
  const rows = runs.map(({ manifest, updated }) => [
    manifest.arc_id,
    manifest.outcome,
    `${manifest.slices.filter(isDone).length}/${manifest.slices.length}`,
    describeSpend(manifest),
    manifest.integration.branch,
    describeTime(updated),
  ]);
  if (json) printJson(runs.map(({ manifest }) => manifest));
  else if (rows.length === 0) print("There are no runs in this repository.");
  else print(columns([["RUN", "OUTCOME", "DONE", "SPEND", "BRANCH", "WHEN"], ...rows]).join("\n"));
}
