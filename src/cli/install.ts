// The main command: install, upgrade or uninstall.
import { CLIENTS } from "../clients/index.ts";
import type { Request } from "../install/request.ts";
import { dryRun, preview, type Run, sync } from "../install/sync.ts";
import { builtInPack, isFolderPack, storedName } from "../packs/choose.ts";
import type { ClientGoal } from "../plan/goal.ts";
import type { Plan } from "../plan/plan.ts";
import { type Frame, report } from "../report/run.ts";
import { Exit, type ExitCode, UserError } from "../system/errors.ts";
import { globalTarget, projectTarget, type Target } from "../workspace/target.ts";
import { INSTALL_OPTIONS, type InstallOptions, platformsNamed } from "./install-options.ts";

function checkUsage(folder: string | undefined, options: InstallOptions): void {
  const usage = (message: string): UserError => new UserError(message, Exit.usage);
  const given = (...keys: (keyof InstallOptions)[]): string | undefined =>
    keys.flatMap((key) => (options[key] === undefined ? [] : [INSTALL_OPTIONS[key].flag]))[0];
  if (options.guest && options.noGuest) throw usage("--guest and --no-guest contradict each other. Pass one of them.");
  if (options.purgeBeads && !options.uninstall) throw usage("--purge-beads works only with --uninstall.");
  const notForUninstall = options.uninstall && given("guest", "noGuest", "withBeads", "with", "without");
  if (notForUninstall) {
    throw usage(
      `--uninstall is only combinable with --platform, --global, --purge-beads, --force and the preview options, not ${notForUninstall}.`,
    );
  }
  const notForGlobal = options.global && (folder ?? given("guest", "noGuest", "withBeads", "purgeBeads"));
  if (notForGlobal) throw usage(`--global works on no project, so leave out ${notForGlobal}.`);
}

async function requestOf(options: InstallOptions, target: Target): Promise<Request> {
  const packsIn = (list?: string): string[] | undefined =>
    list?.split(",").flatMap((typed) => (typed.trim() ? [storedName(typed.trim(), target.root)] : []));
  const [added, dropped] = [packsIn(options.with), packsIn(options.without)];
  for (const name of [...(added ?? []), ...(dropped ?? [])]) if (!isFolderPack(name)) await builtInPack(name);
  const twice = added?.find((name) => dropped?.includes(name));
  if (twice) throw new UserError(`${twice} is in both --with and --without. Leave it out of one.`, Exit.usage);
  const { withBeads, force, uninstall, purgeBeads } = options;
  const guest = options.noGuest ? false : options.guest;
  return {
    platforms: platformsNamed(options.platform),
    guest,
    with: added,
    without: dropped,
    withBeads,
    force,
    uninstall,
    purgeBeads,
  };
}

function describe({ id, fate, mode, state, packs, entries }: ClientGoal, request: Request): string {
  const policy = entries.find((entry) => entry.kind === "block" && entry.name === "policy")?.path;
  const notes = [
    fate === "visit" && "the team's install is tracked, and stays as it is",
    state?.guest && mode === "guest" && request.guest === undefined && "staying in guest mode",
    state?.guest && mode !== "guest" && "converting guest install: git sees it from now on",
  ].filter(Boolean);
  const where = policy ?? (id === "codex" && mode === "guest" ? "skills-only" : "none");
  return `  ${id}: mode=${mode} policy=${where} packs=${packs.join(",")}${notes.length > 0 ? ` (${notes.join("; ")})` : ""}`;
}

function nextStep({ id, mode, packs }: ClientGoal): string[] {
  if (!packs.includes("loop")) return [];
  const { title, invocation } = CLIENTS[id];
  const first =
    id === "codex" && mode === "guest" ? `start each session with ${invocation("domestique", mode)}, then ` : "";
  const trust = id === "codex" && mode !== "global" ? "trust the project, " : "";
  return [`In ${title}: ${trust}${first}${invocation("decompose", mode)} <what you want built>`];
}

function frameOf({ goal, request, plan }: Run, place: string): Frame {
  const names = goal.clients
    .filter(({ fate }) => !request.uninstall || fate === "remove" || fate === "leave")
    .map(({ id }) => id);
  const platforms = names.length > 1 ? "both" : names.join();
  if (request.uninstall) {
    const nothing = names.length === 0 && plan.changes.length === 0;
    if (nothing) return { opening: [`domestique: no domestique install detected in ${place}`], closing: [] };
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
    closing: ["Done.", ...goal.clients.filter(({ state }) => !state).flatMap(nextStep)],
  };
}

async function addBeads(target: Target, { goal }: Run, isDry: boolean): Promise<Pick<Plan, "changes" | "warnings">> {
  const { setUpBeads } = await import("../beads/init.ts");
  const guest = goal.clients.some(({ mode }) => mode === "guest");
  return setUpBeads({ root: target.root, guest, clients: goal.clients.map(({ id }) => id), dryRun: isDry });
}

export async function install(folder: string | undefined, options: InstallOptions): Promise<ExitCode> {
  checkUsage(folder, options);
  const target = options.global ? globalTarget() : projectTarget(folder ?? ".");
  const isDry = options.dryRun === true || options.check === true;
  const request = await requestOf(options, target);
  if (request.withBeads) {
    const { changes } = await addBeads(target, await preview(target, request), true);
    request.addingBeads = changes.some(({ action }) => action === "created");
  }
  const run = await (isDry ? dryRun : sync)(target, request);
  const frame = frameOf(run, options.global ? "your user folders" : (folder ?? "."));
  try {
    const beads = run.request.withBeads ? await addBeads(target, run, isDry) : undefined;
    run.plan.changes.push(...(beads?.changes ?? []));
    run.plan.warnings.push(...(beads?.warnings ?? []));
  } catch (error) {
    // The install has happened by now, so it is reported even though bd failed.
    if (!options.json) await report(run.plan, { ...frame, closing: [] }, options);
    throw error;
  }
  return report(run.plan, frame, options);
}
