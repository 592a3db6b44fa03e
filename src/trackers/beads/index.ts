import type { Tracker } from "../tracker.ts";
import { effectOf } from "./effects.ts";
import { FOLDER, findDatabaseFolder, LOCK_FILE } from "./folder.ts";

export const beads: Tracker = {
  id: "beads",
  store: {
    folder: FOLDER,
    localFiles: [LOCK_FILE],
    ownedMarker: "beads-owned",
    setUpFlag: "--with-beads",
    purgeFlag: "--purge-beads",
  },
  program: { name: "bd", effectOf, agentEnv: { BD_READONLY: "1" } },
  isUsedIn: (root) => Boolean(process.env.BEADS_DIR) || findDatabaseFolder(root) !== undefined,
  recognizes: (ref) => /^\w[\w.-]*$/.test(ref),
  open: async (ref, folder) => (await import("./epic.ts")).openEpic(beads, ref, folder),
  unfinishedPlans: async (root) => (await import("./epic.ts")).unfinishedEpics(root),
  setUp: async (request) => (await import("./init.ts")).setUpBeads(request),
  fingerprint: async (root) => (await import("./fingerprint.ts")).beadsFingerprint(root),
  check: async (root, installCommand) => (await import("./health.ts")).checkBeads(root, installCommand),
};
