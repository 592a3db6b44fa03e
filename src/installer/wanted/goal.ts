import { basename, dirname, join, relative } from "node:path";
import { MODES } from "../../clients/client.ts";
import { CLIENTS } from "../../clients/index.ts";
import { hasOtherLegacyGuest } from "../../migrate/format-1-guests.ts";
import { builtInPacks } from "../../packs/catalog.ts";
import { VERSION } from "../../platform/version.ts";
import { type Address, isInstructionFile } from "../../state/entry.ts";
import { stateFolder } from "../../state/state.ts";
import { installContext, keepsItsOwnFacts } from "../instructions/files.ts";
import type { ClientGoal, ExcludeScope, Goal } from "../plan/goal.ts";
import type { View } from "../plan/view.ts";
import type { Request } from "../request.ts";
import type { Target } from "../target.ts";
import { selectClients } from "./selection.ts";
import { shareLinkedFiles, wantedByClient } from "./wanted.ts";

export async function goalOf(view: View, target: Target, request: Request, warnings: string[]): Promise<Goal> {
  const [builtIn, exclude] = [await builtInPacks(), excludeScope(target)];
  const selected = selectClients({ view, global: target.global, exclude, builtIn }, request, warnings);
  const clients = await wantedByClient(selected, target, installContext(view, target, warnings));

  shareLinkedFiles(view, clients);

  const packFiles = builtIn.flatMap((pack) => Object.keys(pack.files));
  return {
    clients,
    version: VERSION,
    mayOwn: (client, address) =>
      (address.kind === "file" && packFiles.includes(address.path)) || isClientsPlace(view, client, address),
    resolve: request.resolve && { real: view.look(request.resolve.path).real, side: request.resolve.side },
    repin: request.repin ?? [],
    addingBeads: request.addingBeads === true,
    exclude,
  };
}

/** Snapshots count only for the kinds of place that we write to, whatever else a state claims. */
function isClientsPlace(view: View, { id, state, entries }: ClientGoal, { kind, path }: Address): boolean {
  if (/(?:^|\/)\.git\//i.test(path)) return false;
  if (kind === "block")
    return isInstructionFile(path) && !(path.includes("/") && keepsItsOwnFacts(view, dirname(path)));
  if (kind === "json") return MODES.some((mode) => CLIENTS[id].settingsPath(mode) === path);
  if (entries.some((entry) => entry.path === path)) return true;
  const isPrompt =
    /\.(?:md|toml|yaml)$/.test(path) && CLIENTS[id].promptFolders.some((folder) => path.startsWith(`${folder}/`));
  // Git can replace a guest's manifest with the team's, so a snapshot that git did not bring needs no listing.
  return isPrompt && (state?.listed.has(path) === true || !view.isTracked(`${stateFolder(id)}/base/${path}`));
}

function excludeScope({ root, repository }: Target): ExcludeScope | undefined {
  if (!repository) return undefined;
  const { top, gitDir, commonDir } = repository;
  return {
    path: relative(root, join(commonDir, "info/exclude")),
    top,
    root,
    worktree: gitDir === commonDir ? "" : basename(gitDir),
    legacyPatternsInUse: () => hasOtherLegacyGuest(root),
  };
}
