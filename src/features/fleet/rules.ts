// Orchestrator-only mode: the main thread plans and reviews, and workers write the code.
import { existsSync, realpathSync } from "node:fs";
import { join, relative } from "node:path";
import { frontier } from "../../../templates/models.json";
import { ancestors, findRepository } from "../../git/repository.ts";
import { type Hook, type Reply, roleOf, speaksOn } from "../../hooks/hook.ts";
import { isOurRole, routeOf } from "../../hooks/roles.ts";
import { readFleetMode } from "./mode.ts";

const REMIND_EVERY_MS = 30 * 60 * 1000;
const HOW = "Put each change in a job for `domestique run`, as the fleet-dispatch skill describes.";
const NOT_SOURCE = [
  /(?:^|\/)\.(?:claude|codex|agents|domestique|sprint|beads|git)(?:\/|$)/,
  /^(?:node_modules|dist|target|coverage|\.venv)(?:\/|$)/,
  /\.(?:md|markdown|log)$/i,
  /(?:^|\/)(?:PLAN|GOAL)_[^/]*$/,
  /^(?:(?:tasks|notes|plans)\/.*|notes|plan|todo)\.(?:txt|json)$/i,
  /(?:^|[/.-])job(?:[.-][^/]*)?\.(?:jsonc?|ya?ml)$/,
];

export function remindOfFleet(hook: Hook): Reply | undefined {
  const { session, event } = hook;
  const mode = readFleetMode(hook.project.repository);
  if (!mode || hook.subagent || !speaksOn("fleet", hook)) return undefined;
  const isDue = event === "SessionStart" || Date.now() - (session.writtenAt("fleet") ?? 0) > REMIND_EVERY_MS;
  if (!isDue) return undefined;
  session.write("fleet", "");
  const executor = mode.executor ? `, with the executor ${mode.executor}` : "";
  return { context: `domestique: fleet mode is on${executor}. You plan and review, and edit no source. ${HOW}` };
}

/** The path within its work tree, if it is a source file in any work tree of the repository. */
function asSource(path: string, commonDir: string): string | undefined {
  const existing = ancestors(path).find((candidate) => existsSync(candidate)) ?? "/";
  const real = join(realpathSync.native(existing), relative(existing, path));
  const folders = ancestors(real).slice(1);
  const top = folders.find(
    (folder) => existsSync(join(folder, ".git")) && findRepository(folder)?.commonDir === commonDir,
  );
  const inTree = top && relative(top, real);
  return inTree && !NOT_SOURCE.some((pattern) => pattern.test(inTree)) ? inTree : undefined;
}

export function keepOrchestratorOut({ subagent, effects, project: { repository } }: Hook): Reply | undefined {
  if (subagent || !repository || !readFleetMode(repository)) return undefined;
  const source = effects()
    .map(({ kind, path }) => kind === "write" && asSource(path, repository.commonDir))
    .find(Boolean);
  if (!source) return undefined;
  return {
    refusal: `domestique: fleet mode is on, so you may not edit ${source}. ${HOW} Markdown notes and job files in .domestique/jobs/ are yours. Only the user turns the mode off.`,
  };
}

export async function gateSpawn(hook: Hook): Promise<Reply | undefined> {
  const { call, client, payload } = hook;
  const isFrontier = (model = ""): boolean => frontier[client].some((name) => model.toLowerCase().includes(name));
  if (call?.kind !== "spawn" || hook.subagent || !isFrontier(payload.model)) return undefined;
  const pinned = call.model ? undefined : (await routeOf(hook, call.role)).model;
  const model = call.model ?? pinned ?? "inherit";
  if (model !== "inherit" && !isFrontier(model)) return undefined;
  // A pin, and the route of one of our roles even if it inherits, is the user's choice. Only the mode overrules it.
  const isRouted = pinned !== undefined || (!call.model && isOurRole(hook, call.role));
  if (isRouted && !readFleetMode(hook.project.repository)) return undefined;
  const fix = isRouted
    ? `The ${roleOf(call.role)} is routed to ${model}: ask the user to route it to a cheaper model, or to turn fleet mode off.`
    : "Pass a `model` below that tier.";
  return { refusal: `domestique: an orchestrator on ${payload.model} may not start a frontier subagent. ${fix}` };
}
