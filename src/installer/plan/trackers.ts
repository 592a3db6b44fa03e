import { isGuest } from "../mode/mode.ts";
import type { Draft } from "./draft.ts";
import type { Goal } from "./goal.ts";

/** For an uninstall: returns the tracker's folder if it is to go too, or else says why it stays. */
export function planPurge(draft: Draft, { clients, trackers }: Goal): string | undefined {
  const ownsRepo = clients.length > 0 && !clients.some(isGuest);
  for (const { folder, localFiles, purgeFlag, action } of trackers) {
    if (action !== "leave" && action !== "purge") continue;
    const { isFolder, isLink } = draft.view.stat(folder);
    if (!isFolder && !isLink) continue;
    if (action === "leave") {
      if (clients.length > 0) draft.warnings.push(`${folder}/ is left in place. Pass ${purgeFlag} to remove it.`);
    } else if (!ownsRepo && draft.view.isTracked(folder)) {
      draft.warnings.push(
        `${folder}/ is left in place: git tracks it, and it is the repo's own. Use git rm to remove it.`,
      );
    } else {
      draft.changes.push({ path: folder, action: "removed", note: purgeFlag });
      for (const path of localFiles) if (!draft.view.isTracked(path)) draft.write(path, undefined, { local: true });
      return folder;
    }
  }
  return undefined;
}

/** The tracker whose folder this install has created, or is about to. */
export function createdTracker({ view }: Draft, { clients, trackers }: Goal): Goal["trackers"][number] | undefined {
  return trackers.find(
    ({ id, folder, action }) =>
      action === "create" || (clients.some(({ state }) => state?.tracker === id) && view.stat(folder).isFolder),
  );
}
