// Runs one of the project's commands, and says how it failed.
import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { listed } from "../../platform/output.ts";
import { type ChildOptions, readTail, runChild } from "../../platform/supervise.ts";
import type { Confinement } from "../../sandbox/policy.ts";
import { runConfined } from "../../sandbox/sandbox.ts";

export interface CommandResult {
  command: string;
  /** Null after a time-out or an interruption. */
  exitCode: number | null;
  passed: boolean;
  logPath: string;
  seconds?: number;
  /** Absent if no test runner was recognised, and then only the exit code is known. */
  tests?: { runner: string; passed: number; failed: number; skipped: number; firstFailed: string[] };
  /** It failed at first, with this log and these tests, and then did not. */
  flaky?: { logPath: string; tests: string[] };
  /** The tracked files that it changed. */
  rewrote?: string[];
}

export interface CommandOptions extends Pick<ChildOptions, "cwd" | "env" | "logFile" | "signal"> {
  timeoutSec?: number;
  /** Gets the processor time that it took. Only a shell inside the sandbox can tell that. */
  timesFile?: string;
  /** Absent in the user's own checkout. */
  confinement?: Confinement;
}

const DEFAULT_TIMEOUT_SEC = 600;
/** Job files are written for bash, which a system may lack. */
const SHELL = `shell=sh; command -v bash >/dev/null && shell=bash; test -n "$2" || exec $shell -c "$1"
$shell -c "$1"; code=$?; times 2>/dev/null >"$2"; exit $code`;

export async function runCommand(command: string, options: CommandOptions): Promise<CommandResult> {
  const { confinement, timesFile = "", timeoutSec = DEFAULT_TIMEOUT_SEC, ...rest } = options;
  mkdirSync(dirname(options.logFile), { recursive: true });
  const child = { ...rest, timeoutMs: timeoutSec * 1000 };
  const argv = ["/bin/sh", "-c", SHELL, "sh", command, timesFile];
  const startedAt = Date.now();
  const { exitCode, endedBy } = await (confinement ? runConfined(argv, confinement, child) : runChild(argv, child));
  return {
    command,
    exitCode: endedBy ? null : exitCode,
    passed: exitCode === 0 && !endedBy,
    logPath: options.logFile,
    seconds: (Date.now() - startedAt) / 1000,
  };
}

export function outputTail({ logPath }: CommandResult, bytes = 6000): string {
  return stripVTControlCharacters(readTail(logPath, bytes)).trimEnd();
}

/** make, just and `python -m` report a missing program with an exit code of their own. */
const MISSING_PROGRAM =
  /\*\*\* .*Error 12[67]$|failed on line \d+ with exit code 12[67]$|^\S*python[\d.]*: No module named|^error: (?:Failed to spawn|no such command)|^Command not found: /m;

/** Whether it failed before testing anything, because a program is missing or may not be run. */
export function couldNotRun(result: CommandResult): boolean {
  return !result.passed && ([126, 127].includes(result.exitCode ?? 0) || MISSING_PROGRAM.test(outputTail(result, 500)));
}

export function describeFailure({
  command,
  exitCode,
  tests,
  rewrote,
}: Pick<CommandResult, "command" | "exitCode" | "tests" | "rewrote">): string {
  const despiteExitCode = rewrote ? `rewrites ${listed(rewrote)}` : "fails in a linter";
  const how = exitCode === null ? "timed out" : exitCode === 0 ? despiteExitCode : `exited ${exitCode}`;
  const more =
    tests && tests.failed > tests.firstFailed.length ? ` and ${tests.failed - tests.firstFailed.length} more` : "";
  return `\`${command}\` ${how}${tests?.failed ? ` (${tests.firstFailed.join(", ")}${more})` : ""}`;
}

/** The same with the end of its output, for whoever has to put it right. */
export function explainFailure(failed: CommandResult, bytes?: number): string {
  return `${describeFailure(failed)}. Its output ends:\n\n<output>\n${outputTail(failed, bytes)}\n</output>`;
}

/** The results of a suite's commands: the first failure, or else one pass for them all. */
export function asOneResult(results: CommandResult[]): CommandResult {
  const command = results.map((result) => result.command).join("; ");
  return results.find(({ passed }) => !passed) ?? { ...(results.at(-1) as CommandResult), command };
}

/** Such as "12 passed, 1 skipped". */
export function describeCounts(tests: NonNullable<CommandResult["tests"]>): string {
  const statuses = (["passed", "failed", "skipped"] as const).filter((status) => tests[status] > 0);
  return statuses.map((status) => `${tests[status].toLocaleString("en")} ${status}`).join(", ") || "none ran";
}
