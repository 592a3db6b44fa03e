import type { Repository } from "../../git/repository.ts";
import { warn } from "../../platform/output.ts";
import { runChild } from "../../platform/supervise.ts";
import type { RunManifest } from "../records/manifest.ts";
import type { RunStore } from "../records/store.ts";

const TIMEOUT_MS = 10 * 60_000;

/** The command is the user's own, so it runs in their checkout, outside the sandbox. It cannot change the outcome. */
export async function runOnFinish(
  command: string,
  repo: Repository,
  manifest: RunManifest,
  store: RunStore,
): Promise<void> {
  const env = {
    DOMESTIQUE_RUN: manifest.arc_id,
    DOMESTIQUE_OUTCOME: manifest.outcome,
    DOMESTIQUE_EXIT_CODE: String(manifest.exit_code),
    DOMESTIQUE_REASON: manifest.stop_reason ?? "",
    DOMESTIQUE_BRANCH: manifest.integration.branch,
    DOMESTIQUE_REPORT: manifest.report_path,
  };
  const logFile = store.file("on-finish.log");
  const options = { cwd: repo.top, env, inputFile: manifest.report_path, logFile, timeoutMs: TIMEOUT_MS };
  const { exitCode, endedBy } = await runChild(["sh", "-c", command], options);
  if (exitCode !== 0) warn(`The on_finish command ${endedBy ? "timed out" : `exited ${exitCode}`}. See ${logFile}`);
}
