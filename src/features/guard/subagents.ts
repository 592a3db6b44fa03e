// What a subagent may not do: land work, destroy it or, in a read-only role, edit it.
import { basename, dirname } from "node:path";
import type { HookReply } from "../../clients/hook-client.ts";
import { ancestors, findRepository } from "../../git/repository.ts";
import { effectsOfCall } from "../../hooks/effects.ts";
import type { Hook } from "../../hooks/hook.ts";
import { ourRole } from "../../hooks/roles.ts";
import type { Effect } from "../../hooks/shell/effects.ts";
import { isWithin, realFolder, realPathSoFar } from "../../platform/files.ts";

const HAND_BACK = "Leave that to the main session, and report your result.";
const DISCARD =
  "discard uncommitted work, which may be the user's or another agent's. To take back an edit of your own, edit the file again. To try the old code, unpack `git archive HEAD` in a temporary folder.";
const FORBIDDEN: Partial<Record<Effect["kind"], string>> = {
  commit: `commit. ${HAND_BACK}`,
  push: `push. ${HAND_BACK}`,
  close: `close a task. ${HAND_BACK}`,
  advance: `claim a task or send one to review. ${HAND_BACK}`,
  dropHistory: `delete or move a branch, a tag, a stash or a work tree. ${HAND_BACK}`,
  discard: DISCARD,
  remove: DISCARD,
};

/** Whether `folder` is in a repository made for an experiment: in the temporary folder, and not the project's. */
function isScratch(folder: string, effects: Effect[], { project }: Hook): boolean {
  const real = realPathSoFar(folder);
  const isTemporary = [process.env.TMPDIR || "/tmp", "/tmp"].some((temp) => isWithin(real, realFolder(temp) ?? temp));
  if (!isTemporary || isWithin(real, project.root)) return false;
  const repository = findRepository(real);
  if (repository) return repository.commonDir !== project.repository?.commonDir;
  return effects.some(({ kind, path }) => kind === "createRepository" && isWithin(folder, path));
}

/** Whether an `rm -r` takes the whole work tree or git's directory, as `rm -rf *` and `rm -rf .git` do. */
function removesEverything(path: string, { project }: Hook): boolean {
  const real = realPathSoFar([".git", "*"].includes(basename(path)) ? dirname(path) : path);
  return ancestors(project.repository?.top ?? project.root).includes(real);
}

function isForbidden(effect: Effect, effects: Effect[], hook: Hook): boolean {
  switch (effect.kind) {
    case "commit":
    case "discard":
    case "dropHistory":
      return !isScratch(effect.path, effects, hook);
    case "push": {
      // A scratch clone may have the real repository as its remote, unless the same command made one to push to.
      const madeRemote = effects.some((other) => other.kind === "createRepository" && other.bare);
      return !(madeRemote && isScratch(effect.path, effects, hook));
    }
    case "remove":
      return effect.recursive && removesEverything(effect.path, hook);
    default:
      return effect.kind in FORBIDDEN;
  }
}

export async function limitSubagent(hook: Hook): Promise<HookReply | undefined> {
  const role = ourRole(hook, hook.subagent?.type);
  if (hook.call?.kind === "edit" && role && role.access !== "write")
    return { refusal: `domestique: the ${role.name} is read-only. Report what should change, and edit nothing.` };
  const effects = await effectsOfCall(hook);
  const forbidden = effects.find((effect) => isForbidden(effect, effects, hook));
  return forbidden && { refusal: `domestique: a subagent may not ${FORBIDDEN[forbidden.kind]}` };
}
