import type { ClientId, Mode, Role, Route, Workflow } from "../clients/client.ts";

/** A pack's folder, parsed. The built-in ones are parsed at build time and embedded in this form. */
export interface Pack {
  name: string;
  description: string;
  /** The clients that get its roles and workflows. */
  clients: ClientId[];
  /** Why the pack cannot be installed in a mode, for each such mode. */
  unavailable: Partial<Record<Mode, string>>;
  /** Always-loaded text for the block that both clients read. It names no client. */
  policy?: string;
  /** Always-loaded text that only Claude sees. */
  rules?: string;
  roles: Role[];
  workflows: Workflow[];
  /** Default routes that the pack brings for its own roles. */
  routes: Partial<Record<ClientId, Record<string, Route>>>;
  /** Files installed as they are, by path in the target. Built-in packs only. */
  files: Record<string, string>;
  /** Texts that code reads, by name. They are not installed. */
  texts: Record<string, string>;
}

export const DEFAULT_PACK = "loop";
