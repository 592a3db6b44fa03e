// What hooks need to know about the packs in use. Loading a team's pack takes as long as a whole hook, so a tool call
// reads the summary that the session's last other event left.
import type { Client, Role } from "../clients/client.ts";
import type { HookEvent } from "../clients/hook-client.ts";
import type { Pack } from "../packs/pack.ts";
import { errorMessage, ignoring } from "../platform/errors.ts";
import { printError } from "../platform/output.ts";
import { installsOf, type Project } from "../project/project.ts";
import { parseJson } from "../text/json.ts";
import type { Session } from "./session.ts";

export type RoleLimits = Pick<Role, "name" | "access" | "judge"> & {
  /** An install names its file. */ isInstalled: boolean;
};

export interface PackSummary {
  features: string[];
  roles: RoleLimits[];
}

const UNWRITABLE = ["EACCES", "EROFS", "ENOSPC", "ENOTDIR", "EEXIST"];

async function packsInUse(project: Project, pluginPacks: string[]): Promise<Pack[]> {
  const builtIn = await (await import("../packs/catalog.ts")).builtInPacks();
  const named = (names: string[]): Pack[] => builtIn.filter(({ name }) => names.includes(name));
  try {
    return [...(await (await import("../project/packs.ts")).installedPacks(project)), ...named(pluginPacks)];
  } catch (error) {
    // A team's pack that is broken must not switch the built-in rules off.
    printError(`domestique: ${errorMessage(error)}`);
    return named([...installsOf(project).flatMap(({ choices }) => choices.packs), ...pluginPacks]);
  }
}

export async function summarizePacks(
  project: Project,
  client: Client,
  session: Session,
  event: HookEvent,
  pluginPacks: string[] = [],
): Promise<PackSummary> {
  const note = `packs-${client.id}-${pluginPacks.join()}`;
  const key = installsOf(project)
    .map(({ stamp }) => stamp)
    .join();
  const savedText = session.read(note);
  const saved = parseJson(savedText ?? "{}") as { key?: string; summary: PackSummary } | undefined;
  if (saved?.key === key && (event === "PreToolUse" || event === "PostToolUse")) return saved.summary;

  const packs = await packsInUse(project, pluginPacks);
  const paths = new Set(installsOf(project).flatMap((install) => install.paths));
  const summary = {
    features: [...new Set(packs.flatMap(({ features }) => features))],
    roles: packs.flatMap(({ roles }) =>
      roles.map(({ name, access, judge }) => ({ name, access, judge, isInstalled: paths.has(client.agentPath(name)) })),
    ),
  };
  const text = JSON.stringify({ key, summary });
  if (text !== savedText && packs.length > 0) ignoring(UNWRITABLE, () => session.write(note, text));
  return summary;
}
