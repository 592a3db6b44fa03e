import type { Route } from "../../clients/client.ts";
import { CLIENTS } from "../../clients/index.ts";
import { runNames } from "../../engine/records/names.ts";
import type { Repository } from "../../git/repository.ts";
import { isInterrupted } from "../../installer/apply/write-ahead.ts";
import type { ClientGoal } from "../../installer/plan/goal.ts";
import type { Reason, Standing } from "../../installer/plan/plan.ts";
import { foldedPaths } from "../../installer/report/summary.ts";
import { Exit, type ExitCode, errorCode, errorMessage, UserError } from "../../platform/errors.ts";
import { freeMemoryAfter } from "../../platform/memory.ts";
import { type Palette, palette, print, printable, printJson, warn } from "../../platform/output.ts";
import { isNewer } from "../../platform/version.ts";
import {
  type HealthOptions,
  type Install,
  inspect,
  installCommand,
  locate,
  notInstalled,
  type Place,
} from "../health/install.ts";
import {
  type ClientStatus,
  clientStatus,
  type FileStatus,
  fileStatuses,
  TEAMS_NOTE,
  teamsFiles,
  WORST_FIRST,
} from "./files.ts";
import type { RunStatus } from "./runs.ts";
import type { FolderStatus } from "./table.ts";

const EDITED: Reason[] = ["edited", "mandatory-edited", "conflict", "set-aside"];

const COLOURS: Record<Standing, keyof Palette> = {
  current: "dim",
  edited: "cyan",
  outdated: "yellow",
  missing: "red",
  conflicted: "red",
};

function clientLines({ id, mode, teams, packs, pins }: ClientStatus, colours: Palette): string[] {
  const width = Math.max(...pins.map(({ role }) => role.length));
  const pin = ({ model = "inherit", effort }: Route): string => (effort ? `${model}, ${effort}` : model);
  const about = `${mode} mode${teams ? ", using the team's install" : ""}; packs: ${packs.join(", ") || "none"}`;
  return [
    "",
    `${colours.bold(CLIENTS[id].title)}: ${printable(about)}`,
    ...pins.map(({ role, ...route }) => printable(`  ${role.padEnd(width)}  ${pin(route)}`)),
  ];
}

function fileLines(files: FileStatus[], colours: Palette): string[] {
  if (files.length === 0) return [];
  const groups = WORST_FIRST.map((standing) => files.filter((file) => file.standing === standing));
  const counts = groups.flatMap((group) => (group[0] ? [`${group.length} ${group[0].standing}`] : []));
  const line = ({ path, standing, note }: FileStatus): string =>
    `  ${colours[COLOURS[standing]](standing.padEnd(10))}  ${printable(note ? `${path} (${note})` : path)}`;
  const listed = groups.flatMap((group) =>
    group[0]?.standing === "current"
      ? foldedPaths(group).map((file) => ({ ...file, standing: "current" as const }))
      : group,
  );
  return ["", `${colours.bold("Files")}: ${counts.join(", ")}`, ...listed.map(line)];
}

function adviceOn(files: FileStatus[], place: Place): string[] {
  const has = (standing: Standing): boolean => files.some((file) => file.standing === standing);
  return [
    ...(has("missing") || has("outdated") ? [`Run \`${installCommand(place)}\` to bring the install up to date.`] : []),
    ...(has("conflicted") ? ["To settle a conflict: domestique resolve FILE…|--all [--ours|--theirs]"] : []),
  ];
}

export interface InstallStatus {
  installed: boolean;
  root: string;
  global: boolean;
  /** The release that last changed the install. */
  version?: string;
  isFromLaterRelease?: boolean;
  /** Those from git have their commit, as in `kit@1a2b3c4`. */
  packs: string[];
  clients: ClientStatus[];
  files: (FileStatus & { edited?: true })[];
  warnings: string[];
}

function packLabels({ packs, packRefs }: ClientGoal): string[] {
  return packs.map((name) => {
    const commit = packRefs.find(({ pack }) => pack === name)?.git?.commit;
    return commit ? `${name}@${commit.slice(0, 7)}` : name;
  });
}

async function statusOf(install: Install): Promise<InstallStatus> {
  const { target, plan, clients } = install;
  freeMemoryAfter(plan?.changes.length ?? 0);
  const versions = clients.map(({ state, teamState }) => (teamState ?? state)?.version ?? "0");
  const version = versions.reduce((newest, other) => (isNewer(other, newest) ? other : newest), "0");
  const edited = new Set(
    plan?.changes.filter(({ reason }) => reason && EDITED.includes(reason)).map(({ path }) => path),
  );
  const files = [...fileStatuses(plan?.changes), ...(await teamsFiles(install))];
  return {
    installed: plan !== undefined,
    root: target.root,
    global: target.global,
    version: version === "0" ? undefined : version,
    isFromLaterRelease: plan?.isFromLaterRelease || undefined,
    packs: [...new Set(clients.flatMap(packLabels))],
    clients: await Promise.all(clients.map((client) => clientStatus(client, target))),
    files: files.map((file) =>
      edited.has(file.path) || file.standing === "edited" ? { ...file, edited: true } : file,
    ),
    warnings: [
      ...(plan?.warnings ?? []),
      ...(isInterrupted(target) ? ["The last run was cut short. The next one finishes it first."] : []),
    ],
  };
}

/** A folder that cannot be read is a row of the table too. */
async function statusOfMany(folders: string[], options: HealthOptions): Promise<void> {
  if (options.global) locate(folders[0], options);
  const statuses: FolderStatus[] = [];
  for (const folder of folders) {
    try {
      statuses.push({ folder, ...(await statusOf(await inspect(locate(folder, options)))) });
    } catch (error) {
      if (!(error instanceof UserError) && errorCode(error) === undefined) throw error;
      statuses.push({ folder, error: errorMessage(error) });
    }
  }
  if (options.json) printJson({ installs: statuses });
  else print((await import("./table.ts")).tableLines(statuses, await palette()).join("\n"));
}

/** Where there has been no run, the engine is not even loaded. */
async function runsToMention(repository: Repository | undefined): Promise<RunStatus[]> {
  return repository && runNames(repository).length > 0 ? (await import("./runs.ts")).activeRuns(repository) : [];
}

async function statusOfOne(folder: string | undefined, options: HealthOptions): Promise<void> {
  const install = await inspect(locate(folder, options));
  const found = await statusOf(install);
  const runs = await runsToMention(install.target.repository);
  if (options.json) return printJson({ ...found, runs: runs.length > 0 ? runs : undefined });
  const colours = await palette();
  const place = found.global ? "your user folders" : found.root;
  const lines = [
    found.installed ? printable(`domestique in ${place}`) : notInstalled(install),
    ...found.clients.flatMap((client) => clientLines(client, colours)),
    ...fileLines(found.files, colours),
    ...(found.isFromLaterRelease
      ? []
      : adviceOn(
          found.files.filter(({ note }) => note !== TEAMS_NOTE),
          install,
        )),
    ...(runs.length > 0 ? ["", ...runs.map(({ message }) => printable(message))] : []),
  ];
  print(lines.join("\n"));
  for (const warning of found.warnings) warn(printable(warning));
}

/** It only reports, so it exits 0 whatever it finds. `--check` is the gate. */
export async function status(folders: string[], options: HealthOptions): Promise<ExitCode> {
  await (folders.length > 1 ? statusOfMany(folders, options) : statusOfOne(folders[0], options));
  return Exit.done;
}
