// Whether the install itself is whole and current.
import { resolve } from "node:path";
import { quote } from "shell-quote";
import { editCommand, fileFinding, type HealthFinding } from "../../clients/probe/probe.ts";
import { inMainCheckout } from "../../git/repository.ts";
import { git, nulSeparated } from "../../git/run.ts";
import { isInterrupted } from "../../installer/apply/write-ahead.ts";
import { hasInstall } from "../../project/locate.ts";
import { stateFolder } from "../../state/state.ts";
import { type FileStatus, fileStatuses } from "../status/files.ts";
import { type Check, failing } from "./check.ts";
import { type Install, installCommand } from "./install.ts";

export function fileProblems(install: Install, { path: relative, standing, note }: FileStatus): HealthFinding[] {
  const path = install.target.absolute(relative);
  const message = note ? `${standing} (${note})` : standing;
  if (standing === "conflicted") {
    const fix = note?.endsWith(".new") ? quote(["domestique", "resolve", path, "--ours"]) : editCommand(path);
    return [fileFinding("error", path, note ?? standing, fix)];
  }
  if (standing !== "missing" && standing !== "outdated") return [];
  return [fileFinding(standing === "missing" ? "error" : "warning", path, message, installCommand(install))];
}

function absenceOf({ target: { root, repository } }: Install): string {
  const main = inMainCheckout(root, repository);
  return main && hasInstall(main)
    ? `nothing is installed in this linked worktree, and the policy and hooks of ${main} do not all load here`
    : "nothing is installed here";
}

/** `reported` are the findings of other checks, whose files this one leaves out. */
export function checkInstall(install: Install, reported: HealthFinding[]): Check {
  const command = installCommand(install);
  if (!install.plan) return failing("install", "warning", absenceOf(install), command);
  if (isInterrupted(install.target)) return failing("install", "error", "the last run was cut short", command);
  const files = fileStatuses(install.plan.changes).filter(
    ({ path }) => !reported.some((other) => other.path === install.target.absolute(path)),
  );
  return {
    name: "install",
    detail: `${files.length} files`,
    findings: files.flatMap((file) => fileProblems(install, file)),
  };
}

/** A `!` rule in a .gitignore outranks the exclude file that hides a guest. */
export async function checkGuest({ target: { root, repository }, clients }: Install): Promise<Check[]> {
  const guests = clients.filter(({ mode, ownedByTeam }) => mode === "guest" && !ownedByTeam);
  if (!repository || guests.length === 0) return [];
  const ours = guests.flatMap(({ id, entries }) => [stateFolder(id), ...entries.map(({ path }) => path)]);
  const input = git(root, ["--literal-pathspecs", "ls-files", "-z", "--others", "--exclude-standard", "--", ...ours]);
  const fields = nulSeparated(git(root, ["check-ignore", "-z", "--verbose", "--stdin"], { input, allow: [1] }));
  const findings = new Map<string, HealthFinding>();
  for (let at = 0; at < fields.length; at += 4) {
    const [source = "", line, rule, path] = fields.slice(at, at + 4);
    const message = `git sees guest files such as ${path}, because of ${rule} on line ${line}; narrow that rule`;
    findings.set(`${source}:${line}`, fileFinding("error", resolve(repository.top, source), message));
  }
  const [visible] = nulSeparated(input);
  if (visible && findings.size === 0) {
    const fix = quote(["git", "-C", root, "grep", "-n", "--untracked", "^!", "--", ":/*.gitignore"]);
    return [failing("guest", "error", `git sees guest files such as ${visible}; look for a ! rule on its folder`, fix)];
  }
  return [{ name: "guest", detail: "hidden from git", findings: [...findings.values()] }];
}
