import type { ClientId } from "../clients/client.ts";
import type { Routes } from "../project/routes/table.ts";
import type { Side } from "./plan/item.ts";

/** What the user asked of an install. Whatever it leaves out stays as the state has it. */
export interface Request {
  platforms?: ClientId[];
  /** False leaves guest mode. */
  guest?: boolean;
  with?: string[];
  without?: string[];
  withBeads?: boolean;
  /** bd is about to create `.beads/`, which a guest has to hide first. */
  addingBeads?: boolean;
  force?: boolean;
  uninstall?: boolean;
  purgeBeads?: boolean;
  /** `path` is relative to the target. */
  resolve?: { path: string; side: Side };
  /** A client's new project routes, whole. */
  routes?: Partial<Record<ClientId, Routes>>;
  /** Agent files in which the route has to win over a pin edited by hand. */
  repin?: string[];
}
