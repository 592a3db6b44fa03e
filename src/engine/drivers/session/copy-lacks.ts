// Explains a change that passes in the user's checkout, and fails on the tree that would be committed.
import { existsSync } from "node:fs";
import { join, posix } from "node:path";
import { gitAsync, nulSeparated } from "../../../git/run.ts";
import { listed } from "../../../platform/output.ts";
import { ownPaths } from "../../../project/own-paths.ts";
import { isKind } from "../../../project/path-kinds.ts";
import type { Evidence, Finding } from "../../gate/evidence.ts";
import type { Work } from "../../git/work.ts";
import { outputTail } from "../../workspace/command.ts";
import { passesInPlace } from "./checks.ts";
import type { TaskSession } from "./session.ts";

/** What the checkout has and a copy has not. If the failure names some of it, only that. */
async function missingFromCopy({ repo }: TaskSession, work: Work, output: string): Promise<string[]> {
  const status = await gitAsync(repo.top, [
    "status",
    "--porcelain",
    "-z",
    "-uall",
    "--ignored=matching",
    "--no-renames",
  ]);
  const isOurs = await ownPaths(repo.top, work.base);
  const files = nulSeparated(status)
    .map((entry) => ({
      path: entry.slice(3),
      why: entry.startsWith("!!") ? "ignored by git" : "uncommitted work of the user's",
    }))
    .filter(({ path }) => !work.paths.includes(path) && !isOurs(path) && !isKind("junk", path));
  const quoted = new Set(output.match(/(?<=(?:module|package|import) ['"])(?:@[\w.-]+\/)?\w[\w.-]*/gi));
  const packages = [...quoted].filter((name) => existsSync(join(repo.top, "node_modules", name)));
  const named = files.filter(({ path }) => output.includes(posix.parse(path).name));
  return [
    ...packages.map((name) => `${name} (in node_modules, but in no manifest or lock file)`),
    ...(named.length + packages.length > 0 ? named : files).map(({ path, why }) => `${path} (${why})`),
  ];
}

export async function withWhatCopyLacks(session: TaskSession, work: Work, evidence: Evidence): Promise<Evidence> {
  const failed = evidence.checks.filter(
    ({ passed }) => !passed && evidence.findings.some(({ kind }) => kind === "check-failed"),
  );
  const { checks, lints } = session.log.state.commands;
  const isSetup = failed.some(({ command }) => ![...checks, ...lints].includes(command));
  if (failed.length === 0 || isSetup || !(await passesInPlace(session, failed))) return evidence;
  const missing = await missingFromCopy(session, work, failed.map((it) => outputTail(it)).join("\n"));
  const cause = `It passes in place, but not in a clean copy of what would be committed, which lacks ${listed(missing) || "something that is installed or generated in this checkout"}`;
  const advice =
    "Make the change stand without that, or make that a part of it. If it is the user's, they have to commit it first.";
  const explained = (finding: Finding): Finding =>
    finding.kind === "check-failed"
      ? { ...finding, summary: `${finding.summary}. ${cause}`, detail: `${finding.detail}\n\n${cause}. ${advice}` }
      : finding;
  return { ...evidence, findings: evidence.findings.map(explained) };
}
