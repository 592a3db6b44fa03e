import { chmodSync } from "node:fs";
import { AWS_KEY } from "./dummies.ts";

export const LIST = ".domestique/disallowed-patterns.txt";
export const commit = (project, ...args) => project.run("git", ["commit", "-qm", "change", ...args]);
export const push = (project, ...refs) =>
  project.run("git", ["push", "-q", "origin", ...(refs.length > 0 ? refs : ["HEAD"])]);
export const leak = (project) => project.write({ leak: AWS_KEY }).commit();

export function withRemote(project) {
  project.git("init", "-q", "--bare", "-b", "main", "../remote.git");
  project.git("remote", "add", "origin", project.join("../remote.git"));
  return project;
}

export function withScript(project, path, text, mode = 0o755) {
  chmodSync(project.write({ [path]: text }).join(path), mode);
  return project;
}

/** The ways in which the release gate drops out of git's hook scripts. */
export const SWITCHED_OFF = [
  ["core.hooksPath is set later", (project) => project.git("config", "core.hooksPath", "elsewhere")],
  ["the hook is overwritten", (project) => withScript(project, ".git/hooks/pre-push", "#!/bin/sh\n")],
];
