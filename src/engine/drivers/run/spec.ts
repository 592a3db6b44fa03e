// A spec: a planner turns it into a plan file, which runs like any other once the user approves it.
import { existsSync } from "node:fs";
import { isTerminal } from "../../../platform/output.ts";
import { SPEC_FILE, SPEC_PLAN_FILE } from "../../sources/spec.ts";
import { REPAIR_PREFIX } from "../../task/acceptance.ts";
import { isDone } from "../../task/life.ts";
import { replaceFile } from "../../workspace/files.ts";
import { askForPlan } from "./planner.ts";
import { previewRun } from "./preview.ts";
import type { Run, RunRequest } from "./run.ts";

export async function planSpec(run: Run, { text, isApproved }: NonNullable<RunRequest["spec"]>): Promise<void> {
  const { log, backlog, control } = run;
  const planFile = log.folder.file(SPEC_PLAN_FILE);
  if (!existsSync(planFile)) {
    replaceFile(log.folder.file(SPEC_FILE), text);
    replaceFile(planFile, await askForPlan(run, await run.agents.planner(), text));
    await backlog.open();
    await previewRun(run);
  }
  const isBuilt = (key: string): boolean =>
    key.startsWith(REPAIR_PREFIX) || isDone(log.life(key)) || Boolean(log.life(key).landing);
  if (isApproved || log.state.keys.every(isBuilt)) return;
  run.display.pause();
  if ((await isTerminal(0)) && (await isTerminal(2))) {
    const { confirm } = await import("@clack/prompts");
    const question = { message: "Run this plan?", initialValue: false, output: process.stderr, signal: control.signal };
    if ((await confirm(question)) === true) return;
  }
  throw control.end(
    "stopped",
    `the plan is not approved. Read or edit ${planFile}, then run the same command with --yes`,
  );
}
