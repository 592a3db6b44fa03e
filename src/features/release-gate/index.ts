import { readFileSync } from "node:fs";
import { findRepository } from "../../git/repository.ts";
import { effectsOfCall } from "../../hooks/effects.ts";
import type { HookRule } from "../../hooks/hook.ts";
import type { Effect } from "../../hooks/shell/effects.ts";
import { realPathSoFar } from "../../platform/files.ts";
import type { Feature } from "../feature.ts";
import { denySkippedHook } from "../skipped-hooks.ts";

const OUR_HOOK = /\/\.git\/(?:domestique\/)?hooks(?:\/(?:pre-push|\*))?$/;

/** A blocked push prints the command that allows its finding. That decision is the user's. */
const denyAllowing: HookRule = async ({ call, cwd }) => {
  if (call?.kind !== "shell" || !call.command.includes("--allow")) return undefined;
  const commands = (await import("../../hooks/shell/effects.ts")).commandsIn(call.command, cwd);
  if (!commands.some(({ words }) => /^(?:domestique|dom) scan .*--allow/.test(words.join(" ")))) return undefined;
  return {
    refusal: "domestique: an agent may not allow a finding. Take it out of the commit, or ask the user to allow it.",
  };
};

/** Git would run no hook of ours after `git config core.hooksPath elsewhere` or `rm .git/hooks/pre-push`. */
const denyDisabling: HookRule = async (hook) => {
  if (hook.call?.kind !== "shell" || !/hooks/i.test(hook.call.command)) return undefined;
  const disables = ({ kind, path }: Effect): boolean =>
    kind === "moveHooks" || (kind === "remove" && OUR_HOOK.test(path));
  if (!(await effectsOfCall(hook)).some(disables)) return undefined;
  return {
    refusal:
      "domestique: an agent may not move or remove git's hooks, since the release gate runs from them. Ask the user to, and to run `domestique` afterwards.",
  };
};

/** Git runs whichever hook it finds, and says nothing if ours has been overwritten or `core.hooksPath` has changed. */
const denyUncheckedPush: HookRule = async (hook) => {
  if (hook.call?.kind !== "shell" || !hook.call.command.includes("push")) return undefined;
  const effects = await effectsOfCall(hook);
  const { repository, installs } = hook.project;
  const workTrees = effects
    .flatMap(({ kind, path }) => (kind === "push" && findRepository(realPathSoFar(path))) || [])
    .filter(({ commonDir }) => commonDir === repository?.commonDir);
  if (installs.length === 0 || workTrees.length === 0) return undefined;
  const { isGitHookActive } = await import("../git-hook-status.ts");
  const overwritesHook = effects.some(({ kind, path }) => kind === "write" && OUR_HOOK.test(path));
  if (!overwritesHook && workTrees.every((workTree) => isGitHookActive(workTree, "pre-push"))) return undefined;
  return {
    refusal:
      "domestique: the release gate would not check this push, since git's pre-push hook lacks it. Run `domestique` to put it back, and then push in a command of its own. If it says that the check is off, tell the user.",
  };
};

export const releaseGate: Feature = {
  rules: {
    SessionStart: [async (hook) => (await import("../git-hook-status.ts")).reportMissingGitHook(hook, "pre-push")],
    PreToolUse: [denySkippedHook("push"), denyAllowing, denyDisabling, denyUncheckedPush],
  },
  gitHook: {
    name: "pre-push",
    // Any branch can be pushed while another is checked out.
    runsOnEveryBranch: true,
    check: async ({ repository, roots, args }) =>
      (await import("./push.ts")).pushProblems(repository, roots, args, readFileSync(0, "utf8")),
  },
};
