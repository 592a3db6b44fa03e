// What normal, guest and global mode each mean. The installer asks here, and compares no mode by name.
// `choose.ts` decides a client's mode, and `../guest/` does what only a guest needs.
import type { Mode } from "../../clients/client.ts";
import type { ClientGoal } from "../plan/goal.ts";

interface ModeRules {
  /** Who has the install. Only a team's is committed, so only it must hold nothing of one person's. */
  owner: "team" | "person";
  /** Where it applies: in one project, or through the user's own client folders in all of them. */
  reach: "project" | "machine";
  /** Git must not see it, so it changes no tracked file, and keeps its state in git's directory. */
  isHidden: boolean;
}

const RULES: Record<Mode, ModeRules> = {
  normal: { owner: "team", reach: "project", isHidden: false },
  guest: { owner: "person", reach: "project", isHidden: true },
  global: { owner: "person", reach: "machine", isHidden: false },
};

type InMode = { mode: Mode };

export const isCommitted = ({ mode }: InMode): boolean => RULES[mode].owner === "team";
export const isMachineWide = ({ mode }: InMode): boolean => RULES[mode].reach === "machine";
export const isGuest = ({ mode }: InMode): boolean => RULES[mode].isHidden;

/** It was a guest, and this run makes a normal install of it. */
export function isLeavingGuestMode(client: Pick<ClientGoal, "mode" | "state">): boolean {
  return client.state?.guest === true && !isGuest(client);
}

/** It is the team's, and takes part only because the run is for another client, which is a guest. */
export function isLeftToTeam(client: Pick<ClientGoal, "mode" | "ownedByTeam">): boolean {
  return client.ownedByTeam && !isGuest(client);
}
