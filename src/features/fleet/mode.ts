// Orchestrator-only mode is one file in git's own directory, so all work trees of a repo share it and none shows it.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { CLIENT_IDS, type ClientId } from "../../clients/client.ts";
import type { Repository } from "../../git/repository.ts";

export interface FleetMode {
  /** Absent if the user has not chosen one. */
  executor?: ClientId;
}

export function fleetModePath({ commonDir }: Pick<Repository, "commonDir">): string {
  return join(commonDir, "domestique/fleet");
}

/** Undefined while the mode is off. */
export function readFleetMode(repository: Pick<Repository, "commonDir"> | undefined): FleetMode | undefined {
  if (!repository || !existsSync(fleetModePath(repository))) return undefined;
  const chosen = readFileSync(fleetModePath(repository), "utf8").trim();
  return { executor: CLIENT_IDS.find((id) => id === chosen) };
}
