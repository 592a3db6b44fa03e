import { existsSync } from "node:fs";
import { join } from "node:path";
import { quote } from "shell-quote";
import { findProgram } from "../../platform/programs.ts";
import { existingDatabase } from "../../trackers/beads/database.ts";
import { type Check, failing } from "./check.ts";
import { type Install, installCommand } from "./install.ts";
import { ask, firstLine, missingProgram } from "./programs.ts";

/** Left alone, bd would start a database server that outlives us. */
const PASSIVE = { BEADS_DOLT_AUTO_START: "0", BD_NON_INTERACTIVE: "1", BD_DISABLE_METRICS: "1" };

/** Only the loop needs beads. */
export async function checkBeads(install: Install): Promise<Check[]> {
  const { root, global } = install.target;
  if (!install.clients.some(({ packs }) => packs.includes("loop"))) return [];
  if (!findProgram("bd"))
    return [{ name: "beads", findings: [missingProgram("bd", "warning", "npm install -g @beads/bd")] }];
  const version = await ask("bd", ["--version"], "/", PASSIVE);
  if (version.failed)
    return [failing("beads", "error", `\`bd\` does not start: ${firstLine(version)}`, "npm install -g @beads/bd")];
  const sound = (note = ""): Check[] => [{ name: "beads", detail: firstLine(version) + note, findings: [] }];
  if (global) return sound();

  const setUp = `${installCommand(install)} --with-beads`;
  if (!process.env.BEADS_DIR && !existingDatabase(root))
    return [failing("beads", "warning", "this project has no beads database", setUp)];
  const listed = await ask("bd", ["--readonly", "list", "--json", "-n", "1"], root, PASSIVE);
  if (!listed.failed) return sound();
  const isAsleep = listed.text.includes("server unreachable") && !listed.text.includes("auto-start failed");
  const wasSetUp = existsSync(join(root, ".beads/metadata.json")) || !existsSync(join(root, ".beads"));
  if (isAsleep && wasSetUp && findProgram("dolt")) return sound("; its database server starts on first use");
  const why =
    /"error":\s*"(.*)"/.exec(listed.text)?.[1]?.split("\\n")[0] ??
    /^Error: (.*)/m.exec(listed.text)?.[1] ??
    firstLine(listed);
  const folder = join(root, ".beads");
  const fix = wasSetUp
    ? `${quote(["cd", root])} && bd doctor`
    : `${quote(["mv", folder, `${folder}.off`])} && ${setUp}`;
  return [failing("beads", "error", `bd cannot read its database: ${why}`, fix)];
}
