// State can come from a stranger's repo, so its snapshots count only for the kinds of place that we write to.
import { dirname } from "node:path";
import { isInstructionFile } from "../../clients/entry.ts";
import { CLIENTS } from "../../clients/index.ts";
import type { Pack } from "../../packs/pack.ts";
import { keepsItsOwnFacts } from "../../project/workspace.ts";
import type { View } from "../../state/view.ts";
import type { ClientGoal, Goal } from "../plan/goal.ts";

/** A committed state has no say over the settings file that holds one person's own rules. */
function isSettingsFile({ id, state }: ClientGoal, path: string): boolean {
  const { settingsPath, configPaths } = CLIENTS[id];
  if (path === settingsPath("normal") || path === settingsPath("global")) return true;
  return path === settingsPath("guest") ? state?.guest !== false : configPaths.includes(path);
}

export function isOurKindOfPlace(view: View, builtIn: Pack[]): Goal["mayOwn"] {
  const packFiles = builtIn.flatMap((pack) => Object.keys(pack.files));
  return (client, { kind, path }) => {
    if (/(?:^|\/)\.git\//i.test(path)) return false;
    if (kind === "json") return isSettingsFile(client, path);
    if (kind === "block")
      return isInstructionFile(path) && !(/^[^.].*\//.test(path) && keepsItsOwnFacts(view, dirname(path)));
    if (client.state?.otherFiles?.test(path)) return true;
    const isPrompt = CLIENTS[client.id].promptFolders.some((folder) => path.startsWith(`${folder}/`));
    return (isPrompt && client.state?.listed.has(path) !== false) || packFiles.includes(path);
  };
}
