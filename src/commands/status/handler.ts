import type { Route } from "../../clients/client.ts";
import { CLIENTS } from "../../clients/index.ts";
import { isInterrupted } from "../../installer/apply/write-ahead.ts";
import type { Standing } from "../../installer/plan/plan.ts";
import { Exit, type ExitCode } from "../../platform/errors.ts";
import { type Palette, palette, print, printable, printJson, warn } from "../../platform/output.ts";
import { type HealthOptions, inspect, installCommand, locate, notInstalled, type Place } from "../health/install.ts";
import { type ClientStatus, clientStatus, type FileStatus, fileStatuses, teamsFiles, WORST_FIRST } from "./files.ts";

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
  return ["", `${colours.bold("Files")}: ${counts.join(", ")}`, ...groups.flat().map(line)];
}

function adviceOn(files: FileStatus[], place: Place): string[] {
  const has = (standing: Standing): boolean => files.some((file) => file.standing === standing);
  return [
    ...(has("missing") || has("outdated") ? [`Run \`${installCommand(place)}\` to bring the install up to date.`] : []),
    ...(has("conflicted") ? ["To settle a conflict: domestique resolve FILE --ours|--theirs"] : []),
  ];
}

/** It only reports, so it exits 0 whatever it finds. `--check` is the gate. */
export async function status(folder: string | undefined, options: HealthOptions): Promise<ExitCode> {
  const install = await inspect(locate(folder, options));
  const { target, plan } = install;
  const clients = await Promise.all(install.clients.map((client) => clientStatus(client, target)));
  const own = fileStatuses(plan?.changes);
  const files = [...own, ...(await teamsFiles(install))];
  const warnings = [...(plan?.warnings ?? [])];
  if (isInterrupted(target)) warnings.push("The last run was cut short. The next one finishes it first.");
  if (options.json) {
    printJson({ installed: plan !== undefined, root: target.root, global: target.global, clients, files, warnings });
    return Exit.done;
  }
  const colours = await palette();
  const lines = [
    plan ? printable(`domestique in ${target.global ? "your user folders" : target.root}`) : notInstalled(install),
    ...clients.flatMap((client) => clientLines(client, colours)),
    ...fileLines(files, colours),
    ...adviceOn(own, install),
  ];
  print(lines.join("\n"));
  for (const warning of warnings) warn(printable(warning));
  return Exit.done;
}
