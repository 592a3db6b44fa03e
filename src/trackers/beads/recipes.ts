import { existsSync, lstatSync, realpathSync } from "node:fs";
import { join, relative } from "node:path";
import { ancestors } from "../../git/repository.ts";
import type { SetUpReport } from "../tracker.ts";
import { runWithoutGit } from "./bd.ts";
import { bdFailure, combined, skipped } from "./report.ts";
import { hasChanged, restore, snapshot } from "./snapshot.ts";

/** What `bd setup <client>` writes from bd 1.0 on. */
const RECIPE_FILES: Record<string, string[]> = {
  // bd writes to AGENTS.md instead where CLAUDE.md only imports it.
  claude: ["CLAUDE.md", "AGENTS.md", ".claude/settings.json", ".claude/settings.local.json"],
  codex: [
    "AGENTS.md",
    ".codex/config.toml",
    ".codex/hooks.json",
    ".agents/skills/beads/SKILL.md",
    ".agents/skills/beads/agents/openai.yaml",
  ],
};

const recipeFiles = (client: string): string[] => RECIPE_FILES[client] ?? [];

const TOO_OLD =
  "bd setup was not run: before bd 1.0 it writes to your home directory and tells agents to push. " +
  "The loop works without it. To add bd's own hooks, upgrade bd and run this again.";

export async function runRecipes(root: string, clients: string[]): Promise<SetUpReport> {
  const version = await runWithoutGit(root, ["version"]);
  if (version.failed) throw bdFailure("bd version", version.complaint);
  const major = Number(version.stdout.match(/(\d+)\.\d+\.\d+/)?.[1] ?? 0);
  if (major < 1) return skipped("bd setup", "needs bd 1.0 or later", TOO_OLD);
  const reports: SetUpReport[] = [];
  for (const client of clients.filter((id) => id in RECIPE_FILES)) reports.push(await runRecipe(root, client));
  return combined(reports);
}

async function runRecipe(root: string, client: string): Promise<SetUpReport> {
  const command = `bd setup ${client}`;
  const harm = harmOf(root, client);
  if (harm) return skipped(command, harm, `${command} was not run: ${harm}. The loop works without it.`);
  const before = recipeFiles(client).map((path) => snapshot(join(root, path)));
  const { failed, complaint } = await runWithoutGit(root, ["setup", client]);
  if (failed) {
    restore(before);
    throw bdFailure(command, complaint);
  }
  const changes: SetUpReport["changes"] = before
    .filter(hasChanged)
    .map(({ path, bytes }) => ({ path: relative(root, path), action: bytes ? "updated" : "created", note: command }));
  return changes.length > 0 ? { changes, warnings: [] } : skipped(command, "already current");
}

function harmOf(root: string, client: string): string | undefined {
  const escaping = recipeFiles(client).find((path) => leadsOutside(root, path));
  if (escaping) return `${escaping} leads outside the project`;
  // An install has a CLAUDE.md unless creating one would do harm.
  const hidesHost = client === "claude" && !existsSync(join(root, "CLAUDE.md"));
  return hidesHost ? "it would create CLAUDE.md, and Claude Code would then stop reading AGENTS.md" : undefined;
}

function leadsOutside(root: string, path: string): boolean {
  const link = ancestors(join(root, path), root).find((step) =>
    lstatSync(step, { throwIfNoEntry: false })?.isSymbolicLink(),
  );
  return link !== undefined && !(existsSync(link) && ancestors(realpathSync(link)).includes(realpathSync(root)));
}
