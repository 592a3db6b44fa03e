// `runs show --open`. The page is written afresh, so there is one also for a run that is under way, killed or old.
import { pathToFileURL } from "node:url";
import type { RunLog } from "../../engine/records/log.ts";
import { taskAnchor } from "../../engine/records/page/markup.ts";
import { writePage } from "../../engine/records/publish.ts";
import { startDetached } from "../../platform/detached.ts";
import { print, printable, printError } from "../../platform/output.ts";
import { isOnPath } from "../../platform/programs.ts";

/** On Linux, `open` may be a program that switches consoles. */
const OPENERS = process.platform === "darwin" ? ["open"] : ["wslview", "xdg-open"];

export async function openPage(log: RunLog, task: string | undefined, { json }: { json?: boolean }): Promise<void> {
  const path = await writePage(log, process.cwd());
  const page = task ? `${pathToFileURL(path)}#${taskAnchor(task)}` : path;
  const opener = [...(process.env.BROWSER?.split(":") ?? []), ...OPENERS].find(isOnPath);
  if (opener) startDetached(opener, [page]);
  const outcome = opener ? `Opening ${page}` : `Open ${page} in a browser. None was found here: BROWSER can name one.`;
  (json ? printError : print)(printable(outcome));
}
