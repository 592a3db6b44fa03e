import type { Mode, Role, Route, Workflow } from "../clients/client.ts";
import type { ClientId } from "../clients/index.ts";
import { CLIENT_IDS } from "../clients/index.ts";
import type { PackFiles } from "./files.ts";
import type { PackRef } from "./ref.ts";

/** Adds to the text of the role of this name, or replaces it. The fields that it has take the place of the role's. */
export interface Amendment extends Partial<Role> {
  name: string;
  body: string;
  replaces: boolean;
}

/** A pack's folder, parsed. The built-in ones are parsed at build time and embedded in this form. */
export interface Pack {
  name: string;
  description: string;
  /** Whether a fresh install starts with it. */
  default: boolean;
  /** What to do first, said after the pack is installed. It may use `{{invoke WORKFLOW}}`. */
  start?: string;
  /** The built-in code that it switches on, such as hooks. */
  features: string[];
  /** Globs of what agents create as they follow the pack, which a guest install hides too. */
  creates: string[];
  /** The clients that get its roles and workflows. */
  clients: ClientId[];
  /** Why the pack cannot be installed in a mode, for each such mode. */
  unavailable: Partial<Record<Mode, string>>;
  /** Always-loaded text for the block that both clients read. It names no client. */
  policy?: string;
  /** Always-loaded text that only Claude sees. */
  rules?: string;
  roles: Role[];
  /** Its changes to the roles of other packs. */
  amendments: Amendment[];
  workflows: Workflow[];
  /** The parts whose files must not be edited. */
  mandatory: string[];
  /** Default routes that the pack brings for its own roles. */
  routes: Partial<Record<ClientId, Record<string, Route>>>;
  /** The texts in its `parts/` folder, for other packs to include. Built-in packs only. */
  partials: Record<string, string>;
  /** Where a pack that is not built in comes from. A git pack's files are in the cache, if anywhere. */
  origin?: {
    ref: PackRef;
    files?: PackFiles /** Those that it names and the user has not allowed. */;
    awaitedFeatures?: string[];
  };
  /** The names of the packs that are installed beside it, once that is known. */
  installedWith?: string[];
  /** Files installed as they are, by path in the target. Built-in packs only. */
  files: Record<string, string>;
  /** Texts that code reads, by name. They are not installed. */
  texts: Record<string, string>;
}

/** A collection has no prompts in our own format. */
export function bareCollection(name: string, description: string): Pack {
  const lists = { features: [], creates: [], mandatory: [], roles: [], amendments: [], workflows: [] };
  const maps = { unavailable: {}, routes: {}, partials: {}, files: {}, texts: {} };
  return { name, description, default: false, clients: [...CLIENT_IDS], ...lists, ...maps };
}
