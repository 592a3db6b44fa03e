// Whether git sees a team's install, and does not see a guest's.
import { resolve } from "node:path";
import { quote } from "shell-quote";
import { fileFinding, type HealthFinding } from "../../clients/probe/probe.ts";
import type { Repository } from "../../git/repository.ts";
import { git, nulSeparated } from "../../git/run.ts";
import { diskView } from "../../installer/disk-view.ts";
import type { ClientGoal } from "../../installer/plan/goal.ts";
import type { IgnoreRule } from "../../state/view.ts";
import { type Check, failing } from "./check.ts";
import { type Install, installCommand } from "./install.ts";

/** The clients' untracked files that git shows, or with `--ignored`, those that it ignores. */
function untracked(root: string, clients: ClientGoal[], ...flags: string[]): string[] {
  const paths = clients.flatMap(({ stateFolder, entries }) => [stateFolder, ...entries.map(({ path }) => path)]);
  const args = ["--literal-pathspecs", "ls-files", "-z", "--others", "--exclude-standard", ...flags, "--", ...paths];
  return nulSeparated(git(root, args));
}

/** One finding for each rule. `effect` words what it does to the first of its paths. */
function ruleFindings(
  rules: Map<string, IgnoreRule>,
  { top }: Repository,
  effect: (path: string) => string,
): HealthFinding[] {
  const findings = new Map<string, HealthFinding>();
  for (const [path, { source, line, pattern }] of rules) {
    const message = `${effect(path)}, because of ${pattern} on line ${line}; narrow that rule`;
    if (!findings.has(`${source}:${line}`))
      findings.set(`${source}:${line}`, fileFinding("error", resolve(top, source), message));
  }
  return [...findings.values()];
}

/** A `!` rule in a .gitignore outranks the exclude file that hides a guest. */
function checkGuest(install: Install, repository: Repository, guests: ClientGoal[]): Check {
  const { root } = install.target;
  const visible = untracked(root, guests);
  const findings = ruleFindings(
    diskView(install.target).ignoreRules(visible),
    repository,
    (path) => `git sees guest files such as ${path}`,
  );
  if (visible.length > 0 && findings.length === 0) {
    const fix = quote(["git", "-C", root, "grep", "-n", "--untracked", "^!", "--", ":/*.gitignore"]);
    return failing(
      "guest",
      "error",
      `git sees guest files such as ${visible[0]}; look for a ! rule on its folder`,
      fix,
    );
  }
  return { name: "guest", findings };
}

/** All worktrees share one exclude file, so a removed one's patterns can hide the user's own new files. */
function checkRemovedWorktrees(install: Install): Check[] {
  const names = new Set(
    install.clients.flatMap(({ guestHome }) => guestHome?.removedWorktrees.map(({ name }) => name) ?? []),
  );
  const message = `git still hides the paths of a guest install in a worktree that is gone (${[...names].join(", ")})`;
  return names.size > 0 ? [failing("guest", "warning", message, installCommand(install))] : [];
}

function checkIgnored({ target }: Install, repository: Repository, team: ClientGoal[]): Check {
  const rules = diskView(target).ignoreRules(untracked(target.root, team, "--ignored"));
  return {
    name: "ignored",
    findings: ruleFindings(rules, repository, (path) => `teammates will not get files such as ${path}`),
  };
}

export async function checkVisibility(install: Install): Promise<Check[]> {
  const { repository } = install.target;
  if (!repository) return [];
  const inMode = (mode: string): ClientGoal[] =>
    install.clients.filter((client) => client.mode === mode && !client.ownedByTeam);
  const [guests, team] = [inMode("guest"), inMode("normal")];
  return [
    ...(guests.length > 0 ? [checkGuest(install, repository, guests)] : []),
    ...checkRemovedWorktrees(install),
    ...(team.length > 0 ? [checkIgnored(install, repository, team)] : []),
  ];
}
