import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import type { HookReply } from "../../clients/hook-client.ts";
import { ancestors, findRepository } from "../../git/repository.ts";
import { effectsOfCall } from "../../hooks/effects.ts";
import type { Hook } from "../../hooks/hook.ts";

const ABANDONED_AFTER_MS = 2 * 60 * 60 * 1000;

function isRunning(sprint: string): boolean {
  try {
    // A model writes this file, and a slip in its JSON must not let pushes through.
    const status = /["']status["']\s*:\s*["']\s*(\w+)/i.exec(
      readFileSync(join(sprint, "sprint-meta.json"), "utf8"),
    )?.[1];
    const isRecent = (name: string): boolean => {
      const stats = statSync(join(sprint, name), { throwIfNoEntry: false });
      return stats?.isFile() === true && Date.now() - stats.mtimeMs < ABANDONED_AFTER_MS;
    };
    return (
      status?.toLowerCase() === "running" && readdirSync(sprint, { recursive: true, encoding: "utf8" }).some(isRecent)
    );
  } catch {
    // Not a sprint's folder.
    return false;
  }
}

export async function denyPushDuringSprint(hook: Hook): Promise<HookReply | undefined> {
  const { project, cwd } = hook;
  const pushedFrom = (await effectsOfCall(hook)).filter(({ kind }) => kind === "push").map(({ path }) => path);
  if (pushedFrom.length === 0) return undefined;
  const places = [project.root, cwd, ...pushedFrom].flatMap((path) =>
    ancestors(path, findRepository(path)?.top ?? path),
  );
  const running = [...new Set(places)]
    .map((place) => join(place, ".sprint"))
    .filter((folder) => existsSync(folder))
    .flatMap((folder) => readdirSync(folder).map((name) => join(folder, name)))
    .find(isRunning);
  if (!running) return undefined;
  return {
    refusal: `domestique: nothing is pushed while a sprint runs. Finish the sprint in ${running}. If the user has given it up, set the status in its sprint-meta.json to "blocked".`,
  };
}
