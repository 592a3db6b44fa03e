import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { PROJECT } from "../project.ts";
import { type Contender, type Row, runOnce, scratchFolder, timeInterleaved } from "./measure.ts";

const COMMITS = 6000;
const FIRST_PUSH_LIMIT_MS = 5000;

/** A repo whose commits each add 40 lines of this project's own source to one of 300 files. */
function longHistory(): string {
  const cwd = scratchFolder();
  const source = runOnce({ command: ["sh", "-c", "find src -name '*.ts' -exec cat {} +"], cwd: PROJECT }).stdout.split(
    "\n",
  );
  const files = new Map<number, string>();
  const commits = Array.from({ length: COMMITS }, (_, index) => {
    const start = (index * 40) % (source.length - 40);
    const text = `${files.get(index % 300) ?? ""}${source.slice(start, start + 40).join("\n")}\n`;
    files.set(index % 300, text);
    const header = `commit refs/heads/main\ncommitter a <a@example.com> ${1.6e9 + index} +0000\ndata 6\nchange\n`;
    return `${header}M 100644 inline src/${index % 300}.ts\ndata ${Buffer.byteLength(text)}\n${text}\n`;
  });
  const script = "git init -q -b main && git fast-import --quiet && git reset -q --hard && git gc -q";
  runOnce({ command: ["sh", "-c", script], cwd, input: commits.join("") });
  return cwd;
}

/** The hook as git calls it, for a remote that has the commit `known`. */
function gate(cwd: string, known: string): Contender {
  const tip = runOnce({ command: ["git", "rev-parse", "HEAD"], cwd }).stdout.trim();
  const input = `refs/heads/main ${tip} refs/heads/main ${known}\n`;
  return { name: "gate", command: ["domestique", "hook", "pre-push"], cwd, input };
}

function row(job: string, ours: Contender, range: string, limitMs?: number): Row {
  const baseline = { name: "git log", command: ["sh", "-c", `git log -p -U0 ${range} >/dev/null`], cwd: ours.cwd };
  const [oursMs = 0, gitMs = 0] = timeInterleaved([ours, baseline], 7);
  return {
    job,
    ours: `${oursMs.toFixed(0)} ms`,
    baseline: `git log -p: ${gitMs.toFixed(0)} ms`,
    ratio: (oursMs / gitMs).toFixed(2),
    ...(limitMs ? { target: `≤ ${limitMs} ms`, met: oursMs <= limitMs } : {}),
  };
}

export function suite(): Row[] {
  const cwd = longHistory();
  runOnce({ command: ["domestique", "--with", "release-gate"], cwd });
  writeFileSync(join(cwd, ".git/info/disallowed-patterns.txt"), "customer: (?i)\\bglobex corporation\\b\n");
  const parent = runOnce({ command: ["git", "rev-parse", "HEAD~"], cwd }).stdout.trim();
  return [
    row("The gate on a push of one commit", gate(cwd, parent), "HEAD~.."),
    row("The gate on a first push of 6,000 commits", gate(cwd, "0".repeat(40)), "HEAD", FIRST_PUSH_LIMIT_MS),
  ];
}
