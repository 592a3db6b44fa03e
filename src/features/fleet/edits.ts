// Keeps the main thread from changing source: beforehand where a command's text shows it, and otherwise afterwards.

import type { HookReply } from "../../clients/hook-client.ts";
import { findRepository } from "../../git/repository.ts";
import { effectsOfCall } from "../../hooks/effects.ts";
import type { Hook } from "../../hooks/hook.ts";
import { listed } from "../../platform/output.ts";
import { TRACKER_PATHS } from "../../trackers/index.ts";
import { HOW_TO_DELEGATE } from "./mode.ts";

const BEFORE_COMMAND = "fleet-before";

interface TreeBefore {
  top: string;
  /** The state of each uncommitted file, by path. */
  files: Record<string, string>;
}

async function uncommittedFiles(top: string): Promise<Record<string, string>> {
  return (await import("../../git/fingerprint.ts")).uncommittedFiles(top, TRACKER_PATHS);
}

/** A command such as `npx prettier --write .` or a script may write anything, so the tree is read before it runs. */
async function recordTree({ call, cwd, session, project }: Hook): Promise<void> {
  if (call?.kind !== "shell" || session.read(BEFORE_COMMAND) !== undefined) return;
  if ((await import("../../hooks/shell/effects.ts")).onlyReads(call.command, cwd)) return;
  const here = findRepository(cwd);
  const top = (here?.commonDir === project.repository?.commonDir ? here : project.repository)?.top;
  if (top)
    session.write(BEFORE_COMMAND, JSON.stringify({ top, files: await uncommittedFiles(top) } satisfies TreeBefore));
}

export async function denyMainThreadEdits(hook: Hook): Promise<HookReply | undefined> {
  const { repository } = hook.project;
  const effects = (await effectsOfCall(hook)).filter(({ kind }) => ["write", "remove", "discard"].includes(kind));
  const source =
    repository && effects.length > 0 && (await (await import("./source.ts")).changedSource(effects, repository));
  if (source) {
    return {
      refusal: `domestique: fleet mode is on, so you may not edit ${source}. ${HOW_TO_DELEGATE} Markdown notes and job files in .domestique/jobs/ are yours. Only the user turns the mode off.`,
    };
  }
  // What a subagent writes is not the main thread's doing.
  if (hook.call?.kind === "spawn") hook.session.take(BEFORE_COMMAND);
  await recordTree(hook);
  return undefined;
}

export async function reportHiddenEdits({ session, event }: Hook): Promise<HookReply | undefined> {
  const note = session.take(BEFORE_COMMAND);
  if (!note) return undefined;
  const { top, files: before }: TreeBefore = JSON.parse(note);
  const after = await uncommittedFiles(top);
  const changed = Object.keys(after).filter((path) => after[path] !== before[path]);
  if (changed.length === 0) return undefined;
  const { LOG_FILE, orchestratorPaths } = await import("./source.ts");
  const isOrchestrators = await orchestratorPaths();
  const isNewLog = (path: string): boolean => LOG_FILE.test(path) && after[path]?.startsWith("?") === true;
  const source = changed.filter((path) => !isOrchestrators(path) && !isNewLog(path));
  if (source.length === 0) return undefined;
  const fact = `domestique: fleet mode is on, and a command of the main thread changed source: ${listed(source)}.`;
  return {
    notice: fact,
    [event === "Stop" ? "refusal" : "context"]: `${fact} Tell the user, and change no more. ${HOW_TO_DELEGATE}`,
  };
}
