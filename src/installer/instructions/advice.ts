// What the user should hear about a plan.
import { INSTRUCTION_BUDGET } from "../../clients/codex/instructions.ts";
import { isFolderPack } from "../../packs/choose.ts";
import { TWINS } from "../../state/entry.ts";
import { decode } from "../../text/bytes.ts";
import type { Draft } from "../plan/draft.ts";
import { type Goal, staysInstalled } from "../plan/goal.ts";
import type { Request } from "../request.ts";
import type { Target } from "../target.ts";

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
    const { parityDifference } = await import("../../features/parity/compare.ts");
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
