import { existsSync, mkdirSync } from "node:fs";
import { resolve } from "node:path";
import { quote } from "shell-quote";
import { PLUGIN_NAME } from "../../clients/plugin-client.ts";
import { pluginTargets } from "../../installer/plugin/render.ts";
import type { InstallRun } from "../../installer/preview.ts";
import { type ReportOptions, report } from "../../installer/report/report.ts";
import type { InstallRequest } from "../../installer/request.ts";
import { dryRun, sync } from "../../installer/sync.ts";
import { projectTarget } from "../../installer/target.ts";
import { builtInPack, storedNames } from "../../packs/choose.ts";
import { isFolderPack } from "../../packs/ref.ts";
import { Exit, type ExitCode, UserError } from "../../platform/errors.ts";
import { withTempFolder } from "../../platform/temp.ts";

interface PluginOptions extends ReportOptions {
  out: string;
  with?: string;
  without?: string;
  downgrade?: boolean;
}

const CANNOT_CARRY = [
  "text in an instruction file: a hook prints the policy in its place",
  "project facts, the permission allowlist, git hooks or a tracker's database",
  "the domestique binary, which guards, reviews and runs need on PATH",
  "your edits across upgrades, or each user's routes",
];

async function run(folder: string, options: PluginOptions, isDry: boolean): Promise<InstallRun> {
  const target = projectTarget(folder);
  if (/(?:^|,)\s*(?:[\w+]+:|git@)/.test(options.with ?? ""))
    throw new UserError("A plugin cannot carry a pack from git. Clone it, and name its folder.", Exit.usage);
  const [added, dropped] = [options.with, options.without].map((list) => storedNames(list, target.root));
  for (const name of dropped ?? []) if (!isFolderPack(name)) await builtInPack(name);
  const request: InstallRequest = {
    with: added,
    without: dropped,
    downgrade: options.downgrade,
    pluginOf: process.cwd(),
  };
  return (isDry ? dryRun : sync)(target, request);
}

/** A folder that does not exist yet is made only once the plan is known to work. */
async function runIn(out: string, options: PluginOptions): Promise<InstallRun> {
  const isDry = options.dryRun === true || options.check === true;
  if (!existsSync(out)) {
    const planned = await withTempFolder((empty) => run(empty, options, true));
    if (isDry) return planned;
    mkdirSync(out, { recursive: true });
  }
  return run(out, options, isDry);
}

export async function writePluginFolder(options: PluginOptions): Promise<ExitCode> {
  const { out } = options;
  if (!out) throw new UserError("--out needs a folder.", Exit.usage);
  const { plan, goal } = await runIn(out, options);
  const targets = await pluginTargets();
  const limits = [...targets.flatMap(({ plugin }) => plugin.limits ?? []), ...CANNOT_CARRY];
  const installs = targets.map(
    ({ client: { program }, plugin }) =>
      `  ${program} plugin marketplace add ${quote([resolve(out)])} && ${program} plugin ${plugin.installVerb} ${PLUGIN_NAME}@${PLUGIN_NAME}`,
  );
  const frame = {
    opening: [`domestique: writing a plugin to ${out} (packs=${goal.clients[0]?.packs.join(",")})`],
    closing: [
      "",
      "A plugin cannot carry:",
      ...limits.map((limit) => `  - ${limit}`),
      "",
      "To install it:",
      ...installs,
    ],
  };
  return report(plan, frame, options);
}
