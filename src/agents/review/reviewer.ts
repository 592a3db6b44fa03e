// Who reviews: a client other than the one that wrote the change, if there is one.
import {
  CLIENTS,
  CLIENTS_BY_PREFERENCE,
  type ClientId,
  DEFAULT_CLIENT,
  PREFERRED_CLIENT,
  sessionClient,
} from "../../clients/index.ts";
import { isOnPath } from "../../platform/programs.ts";
import { findProject } from "../../project/project.ts";
import { firstLoggedIn } from "../choose-client.ts";

export interface ReviewerChoice {
  client: ClientId;
  /** No other client is installed and logged in, so it may be judging its own vendor's work. */
  sameVendor: boolean;
}

/** The client of the session that we run in, else the project's. Undefined if the project has none, or several. */
function authorIn(folder: string): ClientId | undefined {
  const { installs } = findProject(folder);
  return sessionClient()?.id ?? (installs.length === 1 ? installs[0]?.id : undefined);
}

export async function chooseReviewer(folder: string): Promise<ReviewerChoice> {
  const present = CLIENTS_BY_PREFERENCE.filter((id) => isOnPath(CLIENTS[id].program));
  const author = authorIn(folder) ?? (present.length === 1 ? present[0] : DEFAULT_CLIENT);
  const [first = author ?? PREFERRED_CLIENT, ...rest] = [
    ...present.filter((id) => id !== author),
    ...present.filter((id) => id === author),
  ];
  const { client } = await firstLoggedIn([first, ...rest], folder);
  return { client, sameVendor: present.length > 0 && client === author };
}
