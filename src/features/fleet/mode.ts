// Orchestrator-only mode is one file in git's own directory, so all work trees of a repo share it and none shows it.
import { CLIENT_IDS, type ClientId } from "../../clients/index.ts";
import { clonePath, type Repository } from "../../git/repository.ts";
import { readIfExists } from "../../platform/files.ts";

export const HOW_TO_DELEGATE = "Put each change in a job for `domestique run`, as the fleet-dispatch skill describes.";

export interface FleetMode {
  /** Absent if the user has not chosen one. */
  executor?: ClientId;
}

export function fleetModePath(repository: Pick<Repository, "commonDir">): string {
  return clonePath(repository, "fleet");
}

/** Undefined while the mode is off. */
export function readFleetMode(repository: Pick<Repository, "commonDir"> | undefined): FleetMode | undefined {
  const chosen = repository && readIfExists(fleetModePath(repository))?.trim();
  return chosen === undefined ? undefined : { executor: CLIENT_IDS.find((id) => id === chosen) };
}
