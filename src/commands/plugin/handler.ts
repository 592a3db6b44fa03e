import { resolve } from "node:path";
import { quote } from "shell-quote";
import { PLUGIN_NAME } from "../../clients/plugin-client.ts";
import { writeFolder } from "../../installer/plugin/folder.ts";
import { pluginTargets, renderMarketplace } from "../../installer/plugin/render.ts";
import { type ReportOptions, report } from "../../installer/report/report.ts";
import { builtInPack, choosePacks, isFolderPack, storedNames } from "../../packs/choose.ts";
import { DEFAULT_PACK, type Pack } from "../../packs/pack.ts";
import { Exit, type ExitCode, UserError } from "../../platform/errors.ts";
import { nearestInstall } from "../../project/locate.ts";

interface PluginOptions extends ReportOptions {
  out: string;
  with?: string;
  without?: string;
}

const CANNOT_CARRY = `A plugin cannot carry:
  - Codex's agents: its skills hand each role's text and route to a plain subagent instead
  - text in CLAUDE.md or AGENTS.md: a hook prints the policy, and Codex runs it only once you approve it in /hooks
  - project facts, the permission allowlist, git hooks or beads
  - the domestique binary, which guards, reviews and runs need on PATH
  - your edits across upgrades, or each user's routes`;

async function chosenPacks(options: PluginOptions): Promise<Pack[]> {
  const [added = [], dropped = []] = [options.with, options.without].map((list) => storedNames(list, process.cwd()));
  const names = [...new Set([DEFAULT_PACK, ...added])].filter((name) => !dropped.includes(name)).sort();
  for (const name of [...added, ...dropped].filter((name) => !isFolderPack(name))) {
    const reason = (await builtInPack(name)).unavailable.global;
    if (reason && names.includes(name)) throw new UserError(`A plugin cannot carry the ${name} pack. ${reason}`);
  }
  if (names.length === 0) throw new UserError("That leaves no pack. Name one with --with.", Exit.usage);
  return choosePacks(names, process.cwd(), "global");
}

export async function writePluginFolder(options: PluginOptions): Promise<ExitCode> {
  const { out, dryRun = false } = options;
  if (!out) throw new UserError("--out needs a folder.", Exit.usage);
  const packs = await chosenPacks(options);
  const changes = writeFolder(out, await renderMarketplace(packs, nearestInstall(process.cwd())), dryRun);
  const installs = (await pluginTargets()).map(
    ({ client: { program }, plugin }) =>
      `  ${program} plugin marketplace add ${quote([resolve(out)])} && ${program} plugin ${plugin.installVerb} ${PLUGIN_NAME}@${PLUGIN_NAME}`,
  );
  const frame = {
    opening: [`domestique: writing a plugin to ${out} (packs=${packs.map(({ name }) => name).join(",")})`],
    closing: ["", CANNOT_CARRY, "", "To install it:", ...installs],
  };
  return report({ changes, warnings: [], writes: [], prune: [] }, frame, options);
}
