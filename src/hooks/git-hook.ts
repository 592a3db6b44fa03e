import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { parseArgs } from "node:util";
import { findRepository } from "../git/repository.ts";
import { Exit, UserError } from "../platform/errors.ts";
import { printError } from "../platform/output.ts";
import { hasPack } from "../project/installs.ts";
import { GIT_HOOK_PACKS } from "./wiring.ts";

/** Runs a check for git. Each `--in` names an install, from the top of the work tree. */
export async function runGitHook(name: string | undefined, args: string[]): Promise<number> {
  if (name !== "pre-commit" && name !== "pre-push")
    throw new UserError("`hook` takes claude, codex, pre-commit or pre-push. See `domestique hook --help`.");
  const repository = findRepository(process.cwd());
  if (!repository) throw new UserError(`The ${name} check needs a git work tree.`);
  const { values, positionals } = parseArgs({
    args,
    options: { in: { type: "string", multiple: true } },
    allowPositionals: true,
  });
  const roots = (values.in ?? ["."]).map((folder) => resolve(repository.top, decodeURIComponent(folder)));
  // All work trees and branches share the hook, and some may not have the pack.
  const isInstalled = (root: string | undefined): root is string =>
    root !== undefined && hasPack(root, GIT_HOOK_PACKS[name]);

  let problems: string[];
  if (name === "pre-commit") {
    const { stagedParityProblem } = await import("../features/parity/staged.ts");
    problems = roots.filter(isInstalled).flatMap((root) => stagedParityProblem(repository.top, root) ?? []);
  } else {
    const { pushProblems } = await import("../features/release-gate/push.ts");
    problems = await pushProblems(repository, roots, positionals, readFileSync(0, "utf8"));
  }
  for (const problem of problems) printError(problem);
  return problems.length > 0 ? Exit.failed : Exit.done;
}
