// What the main command says before and after its summary.
import { existsSync } from "node:fs";
import { CLIENTS } from "../../clients/index.ts";
import { ancestors } from "../../git/repository.ts";
import type { ClientGoal } from "../../installer/plan/goal.ts";
import type { Frame } from "../../installer/report/report.ts";
import type { Request } from "../../installer/request.ts";
import type { Run } from "../../installer/sync.ts";
import type { Target } from "../../installer/target.ts";
import { placeName, pointerUp } from "./place.ts";

/** What to type first, for each pack that is started by hand. */
const FIRST_USE = [
  { pack: "loop", workflow: "decompose", text: "<what you want built>" },
  { pack: "lead", workflow: "task", text: "<what you want done>", only: "claude" },
  { pack: "sprint", workflow: "sprint", text: "<what you want built>" },
  { pack: "fleet", workflow: "fleet", text: "on" },
];

function describe({ id, fate, mode, state, packs, entries }: ClientGoal, request: Request): string {
  const policies = entries.filter((entry) => entry.kind === "block" && entry.name === "policy").map(({ path }) => path);
  const notes = [
    fate === "visit" && "the team's install is tracked, and stays as it is",
    state?.guest && mode === "guest" && request.guest === undefined && "staying in guest mode",
    state?.guest && mode !== "guest" && "converting guest install: git sees it from now on",
  ].filter(Boolean);
  const absent = id === "codex" && mode === "guest" ? "skills-only" : "none";
  const where = policies.join() || (fate === "visit" ? "team" : absent);
  return `  ${id}: mode=${mode} policy=${where} packs=${packs.join(",") || "none"}${notes.length > 0 ? ` (${notes.join("; ")})` : ""}`;
}

function isNew({ fate, packs, state }: ClientGoal, pack: string): boolean {
  return fate === "install" && packs.includes(pack) && !state?.packs.includes(pack);
}

function clientSteps(client: ClientGoal, { plan }: Run): string[] {
  const { id, mode, state } = client;
  const { title, invocation } = CLIENTS[id];
  const first = FIRST_USE.find(({ pack, only = id }) => only === id && isNew(client, pack));
  const hooksChanged = plan.writes.some(({ path, after }) => path === ".codex/hooks.json" && after !== undefined);
  const codexSteps = [
    !state && mode !== "global" && "trust the project",
    hooksChanged && "approve any new hooks in /hooks",
    isNew(client, "loop") && mode === "guest" && `start each session with ${invocation("domestique", mode)}`,
  ];
  const steps = [
    ...(id === "codex" ? codexSteps : []),
    first && `type ${invocation(first.workflow, mode)} ${first.text}`,
  ].filter(Boolean);
  return steps.length > 0 ? [`In ${title}: ${steps.join(", then ")}`] : [];
}

function beadsStep({ goal, request }: Run, { root, global, repository }: Target): string[] {
  if (request.withBeads || !goal.clients.some((client) => isNew(client, "loop"))) return [];
  if (!global && ancestors(root, repository?.top).some((folder) => existsSync(`${folder}/.beads`))) return [];
  return [
    `The loop keeps its plan in beads. With bd installed, run in ${global ? "each" : "the"} project: domestique --with-beads`,
  ];
}

/** `folder` is undefined for the global install. */
export function frameOf(run: Run, target: Target, folder: string | undefined): Frame {
  const { goal, request, plan } = run;
  const place = folder === "." ? folder : placeName(folder);
  const names = goal.clients
    .filter(({ fate }) => !request.uninstall || fate === "remove" || fate === "leave")
    .map(({ id }) => id);
  const platforms = names.length > 1 ? "both" : names.join();
  if (request.uninstall && names.length === 0 && plan.changes.length === 0) {
    const pointer = target.global ? "" : pointerUp(folder, (root) => `${root} --uninstall`);
    return { opening: [`domestique: no domestique install detected in ${placeName(folder)}.${pointer}`], closing: [] };
  }
  if (request.uninstall) {
    return {
      opening: [`domestique: uninstalling from ${place}${platforms && ` (platforms=${platforms})`}`],
      closing: ["Done."],
    };
  }
  return {
    opening: [
      `domestique: installing into ${place} (platforms=${platforms})`,
      ...goal.clients.map((client) => describe(client, request)),
    ],
    closing: ["Done.", ...beadsStep(run, target), ...goal.clients.flatMap((client) => clientSteps(client, run))],
  };
}
