// What has to hold of a whole plan, and what the user should hear about it.
import { INSTRUCTION_BUDGET } from "../clients/codex/instructions.ts";
import { isFolderPack } from "../packs/choose.ts";
import type { Draft } from "../plan/draft.ts";
import { TWINS } from "../plan/entry.ts";
import { type Goal, staysInstalled } from "../plan/goal.ts";
import type { Plan } from "../plan/plan.ts";
import { stateFolder } from "../plan/state.ts";
import { decode } from "../system/bytes.ts";
import { UserError } from "../system/errors.ts";
import { git, nulSeparated } from "../system/git.ts";
import { isNewer, VERSION } from "../system/version.ts";
import type { Target } from "../workspace/target.ts";
import type { Request } from "./request.ts";

/** An older binary must not roll a teammate's templates back. */
export function refuseRollback(plan: Plan, goal: Goal): void {
  for (const { id, fate, force, state } of goal.clients) {
    if (!state || force || fate === "remove" || !isNewer(state.version, VERSION)) continue;
    if (plan.writes.some(({ path }) => path.startsWith(`${stateFolder(id)}/base/`))) {
      throw new UserError(
        `This install is from domestique ${state.version}, newer than this one (${VERSION}). Nothing was changed. ` +
          "Run `domestique update`, or pass --force to go back to the older templates.",
      );
    }
  }
}

/** A `!` rule in a .gitignore outranks the exclude file. */
export function refuseExposure({ newlyHidden }: Plan, { repository }: Target): void {
  if (!repository || newlyHidden.length === 0) return;
  const input = newlyHidden.map((path) => `./${path}\0`).join("");
  const fields = nulSeparated(
    git(repository.top, ["check-ignore", "--no-index", "-v", "-z", "--stdin"], { input, allow: [1] }),
  );
  for (let at = 0; at < fields.length; at += 4) {
    const [source = "", line, pattern, path] = fields.slice(at, at + 4);
    if (!pattern?.startsWith("!") || !source.endsWith(".gitignore") || source.startsWith("/")) continue;
    throw new UserError(
      `${source}:${line} (${pattern}) makes git show ${path?.slice(2)}, so a guest install cannot be hidden here. ` +
        "Nothing was changed. Use --global, which writes nothing in the repo.",
    );
  }
}

/** Sets `.beads/` to be purged, or says that it stays. */
export function planBeadsRemoval(plan: Plan, draft: Draft, goal: Goal, request: Request): void {
  const { isFolder, isLink } = draft.view.look(".beads");
  if (!request.uninstall || !(isFolder || isLink)) return;
  const ownsRepo = goal.clients.length > 0 && goal.clients.every(({ mode }) => mode !== "guest");
  if (!request.purgeBeads) {
    if (goal.clients.length > 0) plan.warnings.push(".beads/ is left in place. Pass --purge-beads to remove it.");
  } else if (!ownsRepo && draft.view.isTracked(".beads")) {
    plan.warnings.push(".beads/ is left in place: git tracks it, and it is the repo's own. Use git rm to remove it.");
  } else {
    plan.purge = ".beads";
    plan.changes.push({ path: ".beads", action: "removed", note: "--purge-beads" });
  }
}

export async function adviceOn(draft: Draft, goal: Goal, target: Target, request: Request): Promise<string[]> {
  const advice: string[] = [];
  const staying = goal.clients.filter(staysInstalled);
  if (!target.repository && staying.some(({ mode }) => mode === "guest")) {
    advice.push("This is not a git repository, so there is no exclude file to hide a guest install with.");
  }
  for (const { id, fate } of goal.clients) {
    const asked = request.with ?? request.without ?? request.routes;
    if (fate === "visit" && asked)
      advice.push(`The team's ${id} install is tracked by git, so a guest cannot change its packs or routes.`);
  }

  const blocks = staying
    .filter(({ id }) => id === "codex")
    .flatMap(({ entries }) => entries.filter((entry) => entry.kind === "block"));
  for (const { path, budget = Number.POSITIVE_INFINITY } of blocks) {
    const size = draft.read(path)?.length ?? 0;
    if (size <= budget) continue;
    advice.push(
      `${path} is ${size} bytes and Codex reads only ${budget} of them, so its last ${size - budget} bytes are cut off. ` +
        `Shorten it, or raise project_doc_max_bytes (${INSTRUCTION_BUDGET}) in .codex/config.toml.`,
    );
  }

  for (const { path } of draft.writes.filter(
    ({ before, path }) => before === undefined && /^(?:CLAUDE|AGENTS)[.a-z]*$/.test(path),
  )) {
    const lookalike = draft.view.list(".").find((name) => name.toLowerCase() === path.toLowerCase());
    if (lookalike)
      advice.push(`${lookalike} is not ${path}: here the clients read only that spelling. Move its text over.`);
  }

  if (staying.some(({ packs }) => packs.includes("parity"))) {
    const [agents = "", claude = ""] = TWINS.map((path) => decode(draft.read(path) ?? ""));
    const { parityDifference } = await import("../parity/compare.ts");
    const difference = parityDifference(agents, claude);
    if (difference)
      advice.push(`AGENTS.md and CLAUDE.md differ, and neither was overwritten. Make them the same:\n${difference}`);
  }
  for (const pack of request.without ?? []) {
    const known = !isFolderPack(pack) || goal.clients.some(({ state }) => state?.packs.includes(pack));
    if (!known) advice.push(`${pack} is not one of this install's packs.`);
  }
  return advice;
}
