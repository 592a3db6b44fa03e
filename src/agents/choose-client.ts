// Which client plays a role that the user has given to none.
import { CLIENTS, CLIENTS_BY_PREFERENCE, type ClientId, PREFERRED_CLIENT } from "../clients/index.ts";
import { listed } from "../platform/output.ts";
import { isOnPath } from "../platform/programs.ts";
import { findProject, installsOf } from "../project/project.ts";
import { startProblem } from "./preflight.ts";

export interface ClientChoice {
  client: ClientId;
  /** What to tell the user, if there was a choice to make. */
  reason?: string;
}

/** The first candidate that is logged in. With none, the first of all, whose launch then names the fix. */
export async function firstLoggedIn(candidates: [ClientId, ...ClientId[]], folder: string): Promise<ClientChoice> {
  const loggedOut: string[] = [];
  for (const client of candidates.length > 1 ? candidates : []) {
    const { title } = CLIENTS[client];
    // Settings that are unreadable or not accepted are no reason to send the code to another vendor.
    const problem = await startProblem({ executor: client, command: "", route: {}, folder }).catch(() => undefined);
    if (problem) {
      loggedOut.push(title);
      continue;
    }
    const passedOver = `, as ${listed(loggedOut)} ${loggedOut.length > 1 ? "are" : "is"} not logged in`;
    return { client, reason: `Using ${title}${loggedOut.length > 0 ? passedOver : ""}.` };
  }
  return { client: candidates[0] };
}

/** For a run that names no executor: a client on PATH that is logged in, first one that this project is set up for. */
export function chooseClient(folder: string): Promise<ClientChoice> {
  const installed = installsOf(findProject(folder)).map(({ id }) => id);
  const present = CLIENTS_BY_PREFERENCE.filter((id) => isOnPath(CLIENTS[id].program));
  const [first = installed[0] ?? PREFERRED_CLIENT, ...others] = new Set([
    ...present.filter((id) => installed.includes(id)),
    ...present,
  ]);
  return firstLoggedIn([first, ...others], folder);
}
