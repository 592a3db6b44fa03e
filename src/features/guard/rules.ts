// The loop's rules that can be held before a tool runs.
import { existsSync, realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { ancestors, findRepository } from "../../git/repository.ts";
import { type Hook, type Reply, roleOf } from "../../hooks/hook.ts";
import { isReadOnly, pinOf } from "../../hooks/roles.ts";

const MAIN_THREAD_ONLY = { commit: "commit", push: "push", close: "close a bead" };

/** Whether a commit goes to a repository made for an experiment, as when a reviewer tries a tool out. */
function isScratch(folder: string, { call, project }: Hook): boolean {
  const command = call?.kind === "shell" ? call.command : "";
  const isMadeNow = /\bgit\b.* (?:init|clone)\b/.test(command);
  if (folder.includes("$")) return isMadeNow && command.includes("mktemp");
  const real = realpathSync.native(ancestors(folder).find((path) => existsSync(path)) ?? "/");
  const isIn = (place: string): boolean => existsSync(place) && ancestors(real).includes(realpathSync.native(place));
  const repository = findRepository(real);
  const isAnother = repository ? repository.commonDir !== project.repository?.commonDir : isMadeNow;
  return isAnother && !isIn(project.root) && [tmpdir(), "/tmp"].some(isIn);
}

export function keepRolesInBounds(hook: Hook): Reply | undefined {
  const { subagent, call, effects, packs } = hook;
  if (!subagent) return undefined;
  if (call?.kind === "edit" && isReadOnly(subagent.role, packs))
    return { refusal: `domestique: the ${subagent.role} is read-only. Report what should change, and edit nothing.` };
  const [kind] = effects().flatMap(({ kind, path }) =>
    kind === "write" || (kind === "commit" && isScratch(path, hook)) ? [] : [kind],
  );
  if (!kind) return undefined;
  return {
    refusal: `domestique: a subagent may not ${MAIN_THREAD_ONLY[kind]}. Leave that to the main session, and report your result.`,
  };
}

export async function holdPin(hook: Hook): Promise<Reply | undefined> {
  const { call } = hook;
  if (call?.kind !== "spawn" || !(call.model || call.effort)) return undefined;
  const pin = await pinOf(hook, call.role);
  const field = (["model", "effort"] as const).find((key) => call[key] && pin[key] && call[key] !== pin[key]);
  if (!field) return undefined;
  return {
    refusal: `domestique: the ${roleOf(call.role)} is pinned to the ${field} ${pin[field]}, not ${call[field]}. Start it again with no model or effort. Only the user changes a pin, with \`domestique models set\`.`,
  };
}
