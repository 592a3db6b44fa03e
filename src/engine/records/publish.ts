// What leaves this machine: commit messages, and the files that the log is summed up in.
import type { Repository } from "../../git/repository.ts";
import { DISK_FULL } from "../../platform/disk.ts";
import { errorMessage, ignoring } from "../../platform/errors.ts";
import { homeFolder } from "../../platform/folders.ts";
import { warn } from "../../platform/output.ts";
import { loadScanner } from "../../secrets/scanner.ts";
import { replaceFile } from "../workspace/files.ts";
import { poolFolder } from "../workspace/location.ts";
import type { RunLog } from "./log.ts";
import { manifestOf } from "./manifest.ts";
import { pullRequestReport } from "./report.ts";
import type { RunResult } from "./state.ts";
import { REPORT_FILE, viewOf } from "./view.ts";

/** Makes text fit for a commit or a pull request: with no secret, and none of this machine's folders. */
export function publisher(repo: Repository, folder: string): (text: string) => string {
  const literal = (path: string): string => path.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  const checkout = `${literal(poolFolder(repo))}/(?:\\S*?/tree/)?`;
  const others = [repo.top, homeFolder()].filter((path) => path !== "/").map((path) => `${literal(path)}/`);
  const localFolders = new RegExp(`(?<![\\w.-])(?:${[checkout, ...others].join("|")})`, "g");
  const scanner = loadScanner(folder);
  return (text) => scanner.mask(text).replace(localFolders, "");
}

export function writeManifest(log: RunLog): void {
  replaceFile(log.folder.file("manifest.json"), `${JSON.stringify(manifestOf(viewOf(log)), null, 2)}\n`);
}

/** Writes report.html from the log as it stands, and returns its path. */
export async function writePage(log: RunLog, folder: string): Promise<string> {
  const { renderPage } = await import("./page/page.ts");
  const path = log.folder.file("report.html");
  replaceFile(
    path,
    await renderPage(log, { scanner: loadScanner(folder), publish: publisher(log.folder.repo, folder) }),
  );
  return path;
}

/** Ends an invocation, and leaves its manifest, report and page beside the log. `folder` is where the user is. */
export async function recordResult(log: RunLog, folder: string, result: RunResult): Promise<void> {
  ignoring(DISK_FULL, () => {
    log.record({ type: "ended", result });
    log.startWriting();
    writeManifest(log);
    replaceFile(log.folder.file(REPORT_FILE), publisher(log.folder.repo, folder)(pullRequestReport(viewOf(log))));
  });
  // The result stands without its page.
  await writePage(log, folder).catch((error) => warn(`report.html was not written: ${errorMessage(error)}`));
}
