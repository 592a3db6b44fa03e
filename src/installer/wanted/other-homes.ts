// A variable such as CODEX_HOME can give one client several user folders, each with a global install of its own. They
// share the files that lie outside that folder, such as ~/.agents/skills, which therefore leave with the last of them.
import { join, relative } from "node:path";
import { CLIENTS, type ClientId } from "../../clients/index.ts";
import { userStatePath } from "../../platform/folders.ts";
import { STATE_FOLDER_NAME } from "../../state/folders.ts";
import { readState } from "../../state/read.ts";
import type { View } from "../../state/view.ts";
import { decode, encode } from "../../text/bytes.ts";
import type { Draft } from "../plan/draft.ts";
import { type ClientGoal, type Goal, staysInstalled } from "../plan/goal.ts";
import type { Target } from "../target.ts";

/** The file that lists the client's user folders which have an install, other than the default one. */
function listPath({ root }: Target, id: ClientId): string {
  return relative(root, userStatePath("homes", id));
}

function listedHomes(view: View, target: Target, id: ClientId): string[] {
  return decode(view.stat(listPath(target, id)).bytes ?? "")
    .split("\n")
    .filter(Boolean);
}

/** The paths outside the client's folder that its other global installs have. */
export function pathsOfOtherHomes(view: View, target: Target, id: ClientId): Set<string> {
  const { folder, userFolder } = CLIENTS[id];
  const homes = [join(target.root, folder), ...listedHomes(view, target, id)];
  // The leading `./` keeps `.codex` from being taken for whichever folder CODEX_HOME names now.
  const pathOf = (home: string): string => `./${relative(target.root, home)}`;
  const others = homes.filter((home) => view.stat(pathOf(home)).real !== view.stat(pathOf(userFolder())).real);
  const paths = others.flatMap((home) => [
    ...(readState(view, `${pathOf(home)}/${STATE_FOLDER_NAME}`, id)?.listed ?? []),
  ]);
  return new Set(paths.filter((path) => !path.startsWith(`${folder}/`)));
}

export function planHomeLists(draft: Draft, { clients }: Goal, target: Target): void {
  const sharesFiles = ({ id, entries }: ClientGoal): boolean =>
    entries.some(({ path }) => !path.startsWith(`${CLIENTS[id].folder}/`));
  for (const client of clients) {
    const { folder, userFolder } = CLIENTS[client.id];
    const isListed = staysInstalled(client) && sharesFiles(client) && userFolder() !== join(target.root, folder);
    const others = listedHomes(draft.view, target, client.id).filter((home) => home !== userFolder());
    const homes = [...others, ...(isListed ? [userFolder()] : [])].sort();
    const content = homes.length > 0 ? encode(`${homes.join("\n")}\n`) : undefined;
    draft.write(listPath(target, client.id), content, { local: true });
  }
}
