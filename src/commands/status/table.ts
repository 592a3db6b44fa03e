// `status` for several folders: one row each.
import { formatSelector } from "../../clients/selector.ts";
import type { Standing } from "../../installer/plan/plan.ts";
import type { Palette } from "../../platform/output.ts";
import { printable } from "../../platform/output.ts";
import type { InstallStatus } from "./handler.ts";

export type FolderStatus = { folder: string } & (InstallStatus | { error: string });

const HEADINGS = ["FOLDER", "VERSION", "MODE", "CLIENTS", "PACKS", "EDITED", "STATE"];
const PROBLEMS: [Standing, string][] = [
  ["conflicted", "conflicted"],
  ["missing", "missing"],
  ["outdated", "behind"],
];

function cellsOf(status: FolderStatus): string[] {
  const blank = [status.folder, "-", "-", "-", "-", "-"];
  if ("error" in status) return [...blank, `error: ${status.error.split("\n")[0]}`];
  if (!status.installed) return [...blank, "not installed"];
  const { folder, version, clients, files, isFromLaterRelease } = status;
  const distinct = (values: string[]): string => [...new Set(values)].join(",") || "none";
  const count = (standing: Standing): number => files.filter((file) => file.standing === standing).length;
  const problems = [
    ...(isFromLaterRelease ? ["newer than this domestique"] : []),
    ...PROBLEMS.flatMap(([standing, word]) => (count(standing) > 0 ? `${count(standing)} ${word}` : [])),
  ];
  return [
    folder,
    version ?? "unknown",
    distinct(clients.map(({ mode }) => mode)),
    formatSelector(clients.map(({ id }) => id)),
    distinct(status.packs),
    String(files.filter(({ edited }) => edited).length),
    problems.join(", ") || "current",
  ];
}

export function tableLines(statuses: FolderStatus[], colours: Palette): string[] {
  const rows = [HEADINGS, ...statuses.map((status) => cellsOf(status).map((cell) => printable(cell)))];
  const widths = HEADINGS.map((_, column) => Math.max(...rows.map((row) => row[column]?.length ?? 0)));
  const [heading = "", ...lines] = rows.map((row) =>
    row
      .map((cell, column) => cell.padEnd(widths[column] ?? 0))
      .join("  ")
      .trimEnd(),
  );
  return [colours.bold(heading), ...lines];
}
