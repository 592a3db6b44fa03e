import { existsSync } from "node:fs";
import { join } from "node:path";
import { quote } from "shell-quote";
import { findProgram } from "../../platform/programs.ts";
import type { TrackerHealth } from "../tracker.ts";
import { INSTALL_COMMAND, PASSIVE, READ_ONE, runBd } from "./bd.ts";
import { needsBootstrap } from "./beads.ts";
import { FOLDER } from "./folder.ts";

const firstLine = (text: string): string => text.trim().split("\n")[0] ?? "";

export async function checkBeads(root: string, installCommand: string): Promise<TrackerHealth> {
  const version = await runBd("/", ["--version"], PASSIVE);
  if (version.isMissing) return { problem: "`bd` is not on PATH, and this project uses beads", fix: INSTALL_COMMAND };
  if (version.failed)
    return { problem: `\`bd\` does not start: ${firstLine(version.complaint)}`, fix: INSTALL_COMMAND };
  const detail = firstLine(version.stdout);
  const listed = await runBd(root, READ_ONE, PASSIVE);
  if (!listed.failed) return { detail };

  const folder = join(root, FOLDER);
  const { complaint } = listed;
  const wasSetUp = existsSync(join(folder, "metadata.json")) || !existsSync(folder);
  const isAsleep = complaint.includes("server unreachable") && !complaint.includes("auto-start failed");
  if (isAsleep && wasSetUp && findProgram("dolt"))
    return { detail: `${detail}; its database server starts on first use` };
  const inRoot = (command: string): string => `${quote(["cd", root])} && ${command}`;
  if (wasSetUp && needsBootstrap(root, listed))
    return { problem: "this clone has no beads database yet", fix: inRoot("bd bootstrap") };
  const why = /^Error: (.*)/m.exec(complaint)?.[1] ?? firstLine(complaint);
  // From 1.0 the database is embedded, and `bd doctor` does nothing with it.
  const repair = inRoot(/\b0\.\d+\.\d+/.test(detail) ? "bd doctor" : "bd bootstrap");
  const startOver = `${quote(["mv", folder, `${folder}.off`])} && ${installCommand} --with-beads`;
  return { problem: `bd cannot read its database: ${why}`, fix: wasSetUp ? repair : startOver };
}
