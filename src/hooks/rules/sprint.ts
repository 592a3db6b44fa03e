import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { ancestors, findRepository } from "../../system/repository.ts";
import type { Hook, Reply } from "../hook.ts";

const ABANDONED_AFTER_MS = 2 * 60 * 60 * 1000;

function isRunning(sprint: string): boolean {
  try {
    const { status } = JSON.parse(readFileSync(join(sprint, "sprint-meta.json"), "utf8").trim());
    const isRecent = (name: string): boolean => Date.now() - statSync(join(sprint, name)).mtimeMs < ABANDONED_AFTER_MS;
    const files = (): string[] => readdirSync(sprint, { recursive: true, encoding: "utf8" });
    return /^running$/i.test(status) && files().some((name) => statSync(join(sprint, name)).isFile() && isRecent(name));
  } catch {
    // Not a sprint's folder, or one that nobody could finish.
    return false;
  }
}

export function holdPush({ call, effects, project, cwd }: Hook): Reply | undefined {
  if (call?.kind !== "shell" || !call.command.includes("push")) return undefined;
  const pushedFrom = effects()
    .filter(({ kind }) => kind === "push")
    .map(({ path }) => path);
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
