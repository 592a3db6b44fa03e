import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import type { ClientId } from "../../clients/index.ts";
import { fleetModePath, readFleetMode } from "../../features/fleet/mode.ts";
import { Exit, UserError } from "../../platform/errors.ts";
import { print, printJson, warn } from "../../platform/output.ts";
import { installedPacks } from "../../project/packs.ts";
import { findProject } from "../../project/project.ts";

export async function fleet(
  action: "on" | "off" | "status",
  options: { executor?: ClientId; json?: boolean },
): Promise<void> {
  if (options.executor && action !== "on") throw new UserError("--executor goes with `fleet on`.", Exit.usage);
  const project = findProject(".");
  const { repository } = project;
  if (!repository) throw new UserError("Fleet mode belongs to a git repository, and this is not one. Run it in one.");
  const path = fleetModePath(repository);
  if (action === "off") rmSync(path, { force: true });
  if (action === "on") {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, options.executor ?? readFleetMode(repository)?.executor ?? "");
  }

  const mode = readFleetMode(repository);
  if (options.json) printJson({ on: mode !== undefined, executor: mode?.executor ?? null });
  else if (!mode) print("Fleet mode is off.");
  else
    print(`Fleet mode is on. Executor: ${mode.executor ?? "whichever client is installed (choose with --executor)"}.`);
  if (mode && !(await installedPacks(project)).some(({ features }) => features.includes("fleet")))
    warn(
      "The fleet pack is not installed here, so only its plugin could enforce the mode. Run `domestique --with fleet`.",
    );
}
