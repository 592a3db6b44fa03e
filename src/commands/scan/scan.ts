import { lstatSync, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { findRepository } from "../../git/repository.ts";
import { git, nulSeparated } from "../../git/run.ts";
import { Exit, UserError } from "../../platform/errors.ts";
import { counted, print, printJson } from "../../platform/output.ts";
import { scanCommits } from "../../secrets/history.ts";
import { FindingList } from "../../secrets/report.ts";
import { listsAround, parseRuleList } from "../../secrets/rule-list.ts";
import { Scanner, type SecretFinding } from "../../secrets/scanner.ts";
import type { ScanOptions } from "./command.ts";

const MAX_FILE_MIB = 256;

/** The files in a folder that git does not ignore, or all of them outside git. */
function filesIn(folder: string): string[] {
  const listed = findRepository(folder)
    ? nulSeparated(git(folder, ["ls-files", "-z", "--cached", "--others", "--exclude-standard"]))
    : [];
  // A folder that is ignored as a whole was still asked for by name.
  const names = listed.length > 0 ? listed : readdirSync(folder, { recursive: true, encoding: "utf8" });
  return [...new Set(names)]
    .filter((name) => !name.startsWith(".git/"))
    .map((name) => join(folder, name))
    .filter((path) => lstatSync(path, { throwIfNoEntry: false })?.isFile());
}

function scanFiles(target: string, extra: string[], visit: (finding: SecretFinding) => void): number {
  const real = realpathSync.native(target);
  const isFolder = statSync(real).isDirectory();
  const folder = isFolder ? real : resolve(real, "..");
  const top = findRepository(folder)?.top;
  // A file from elsewhere, such as a log, is judged by the lists of the project that the user is in.
  const scanner = scannerFor(top ? folder : process.cwd(), extra);
  const files = isFolder ? filesIn(real) : [real];
  for (const file of files) {
    const path = relative(top ?? process.cwd(), file);
    if (statSync(file).size > MAX_FILE_MIB * 2 ** 20)
      throw new UserError(`${path} is over ${MAX_FILE_MIB} MiB, the most that is scanned. Name the other files.`);
    for (const finding of [...scanner.scanPath(path), ...scanner.scanText(readFileSync(file, "utf8"), path)])
      visit(finding);
  }
  return files.length;
}

function scannerFor(folder: string, extra: string[]): Scanner {
  return new Scanner([...listsAround(folder), parseRuleList(extra.join("\n"), "--rule")]);
}

/** The commits that a range stands for, as `git log` takes them. */
function revisionsOf(range: string): string[] {
  const here = process.cwd();
  const words = range.trim().split(/\s+/);
  const listed = findRepository(here) ? git(here, ["rev-parse", "--revs-only", ...words, "--"], { allow: [128] }) : "";
  const revisions = listed.match(/^\^?[\da-f]{40,}$/gm);
  if (!revisions) throw new UserError(`${range} is neither a path nor a range of commits here.`, Exit.usage);
  return revisions;
}

export async function scan(typed: string[], { range = [], rule = [], json }: ScanOptions): Promise<number> {
  const here = process.cwd();
  const all: SecretFinding[] = [];
  const findings = new FindingList();
  const visit = (finding: SecretFinding): void => {
    findings.add(finding);
    if (json) all.push(finding);
  };
  const targets = typed.length + range.length > 0 ? typed : ["."];
  const paths = targets.filter((target) => target !== "-" && statSync(target, { throwIfNoEntry: false }));
  const ranges = [...range, ...targets.filter((target) => target !== "-" && !paths.includes(target))].map(revisionsOf);

  const scanned: string[] = [];
  if (targets.includes("-")) {
    scannerFor(here, rule).scanText(readFileSync(0, "utf8"), "stdin").forEach(visit);
    scanned.push("standard input");
  }
  if (paths.length > 0)
    scanned.push(
      counted(
        paths.reduce((sum, path) => sum + scanFiles(path, rule, visit), 0),
        "file",
      ),
    );
  for (const revisions of ranges)
    scanned.push(counted(await scanCommits(scannerFor(here, rule), here, revisions, visit), "commit"));

  const summary = `${findings.count === 0 ? "Nothing found" : counted(findings.count, "finding")} in ${scanned.join(" and ")}.`;
  if (json) printJson({ findings: all });
  else print([summary, ...(findings.count > 0 ? findings.lines("FOUND") : [])].join("\n"));
  return findings.count > 0 ? Exit.findings : Exit.done;
}
