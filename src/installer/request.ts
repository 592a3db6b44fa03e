import type { ClientId } from "../clients/index.ts";
import type { PackChanges } from "../packs/changes.ts";
import type { Routes } from "../project/routes/table.ts";
import type { Side } from "./plan/item.ts";

/** What the user asked of an install. Whatever it leaves out stays as the state has it. */
export interface InstallRequest extends PackChanges {
  platforms?: ClientId[];
  /** False leaves guest mode. */
  guest?: boolean;
  /** Also set up the tracker that has a database. */
  setUpTracker?: boolean;
  force?: boolean;
  /** `--force` for these files and folders alone. They are relative to the target. */
  forcePaths?: string[];
  /** Merge this release's templates into an install that a later release made. */
  downgrade?: boolean;
  uninstall?: boolean;
  /** With `uninstall`, remove that tracker's database too. */
  purgeTracker?: boolean;
  /** The side that takes the conflicts in each of these files. They are relative to the target. */
  resolve?: Map<string, Side>;
  /** A client's new project routes, whole. */
  routes?: Partial<Record<ClientId, Routes>>;
  /** The target is a plugin folder, whose roles take the routes of the project around this folder. */
  pluginOf?: string;
  /** Agent files in which the route has to win over a pin edited by hand. */
  repin?: string[];
}
