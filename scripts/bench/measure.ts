import { mkdirSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { BINARY } from "../project.ts";

export { BINARY };

/** One whole process to time. */
export interface Contender {
  name: string;
  command: string[];
  cwd?: string;
  /** Added to a bare environment that has a scratch HOME and the binary on PATH. */
  env?: Record<string, string>;
  input?: string;
  /** The exit code that it must give, 0 by default: a run that fails is no measurement. */
  exitCode?: number;
  /** Runs off the clock before each run. */
  prepare?: () => void;
}

export interface Comparison {
  job: string;
  ours: Contender;
  baseline: Contender;
  /** The most that ours may cost, as a multiple of the baseline: 0.5 is twice as fast. */
  atMost?: number;
  runs?: number;
}

/** One line of a suite's table. A suite's file exports `suite`, a function that returns its rows. */
export interface Row {
  job: string;
  ours: string;
  baseline?: string;
  ratio?: string;
  target?: string;
  met?: boolean;
}

const SCRATCH: string = realpathSync(mkdtempSync(join(tmpdir(), "domestique-bench-")));
process.on("exit", () => rmSync(SCRATCH, { recursive: true, force: true }));

/** A new, empty folder that is deleted when the benchmark ends. */
export function scratchFolder(): string {
  return mkdtempSync(join(SCRATCH, "folder-"));
}

const BARE_ENVIRONMENT: Record<string, string> = {
  PATH: `${dirname(BINARY)}:${process.env.PATH}`,
  HOME: join(SCRATCH, "home"),
  GIT_CONFIG_NOSYSTEM: "1",
  GIT_AUTHOR_NAME: "bench",
  GIT_AUTHOR_EMAIL: "bench@example.com",
  GIT_COMMITTER_NAME: "bench",
  GIT_COMMITTER_EMAIL: "bench@example.com",
};
mkdirSync(join(SCRATCH, "home"));

/** Runs a process to its end. Suites use it for their set-up as well. */
export function runOnce(contender: Omit<Contender, "name">): { ms: number; stdout: string; stderr: string } {
  const { command, cwd = SCRATCH, env, input, exitCode = 0, prepare } = contender;
  prepare?.();
  const stdin = input === undefined ? "ignore" : Buffer.from(input);
  const start = performance.now();
  const result = Bun.spawnSync(command, { cwd, env: { ...BARE_ENVIRONMENT, ...env }, stdin });
  const ms = performance.now() - start;
  const printed = { stdout: result.stdout.toString(), stderr: result.stderr.toString() };
  if (result.exitCode === exitCode) return { ms, ...printed };
  throw new Error(`${command.join(" ")} exited ${result.exitCode}:\n${printed.stdout}${printed.stderr}`);
}

export const NO_CLONES: Row = { job: "Public repositories", ours: "not run: DOMESTIQUE_CLONES is not set" };

/** DOMESTIQUE_BENCH_ONLY is a pattern that picks some of the public repositories. */
export function isPicked({ repo }: { repo: string }): boolean {
  return new RegExp(process.env.DOMESTIQUE_BENCH_ONLY ?? "").test(repo);
}

/** Clones OWNER/NAME from DOMESTIQUE_CLONES. The folder above the clone is free to use. */
export function cloneOf(repo: string): string {
  const top = join(scratchFolder(), "repo");
  runOnce({ command: ["git", "clone", "-q", `${process.env.DOMESTIQUE_CLONES}/${repo}`, top] });
  return top;
}

export function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)] ?? Number.NaN;
}

/** The median milliseconds of each contender. They take turns, so that load on the machine falls on all alike. */
export function timeInterleaved(contenders: Contender[], runs = 41): number[] {
  const timed = contenders.map((contender) => ({ contender, samples: [] as number[] }));
  for (const contender of contenders) runOnce(contender);
  for (let round = 0; round < runs; round++) {
    for (const { contender, samples } of round % 2 ? timed.toReversed() : timed) samples.push(runOnce(contender).ms);
  }
  return timed.map(({ samples }) => median(samples));
}

export function compare({ job, ours, baseline, atMost, runs }: Comparison): Row {
  const [oursMs, baselineMs] = timeInterleaved([ours, baseline], runs) as [number, number];
  const ratio = oursMs / baselineMs;
  return {
    job,
    ours: `${oursMs.toFixed(1)} ms`,
    baseline: `${baseline.name}: ${baselineMs.toFixed(1)} ms`,
    ratio: ratio.toFixed(2),
    ...(atMost === undefined ? {} : { target: `≤ ${atMost}`, met: ratio <= atMost }),
  };
}

/** It asks `time`, because a process that we start ourselves is charged with our own peak. */
export function peakMemory(job: string, contender: Contender, limit?: number): Row {
  const [flag, pattern, unit] =
    process.platform === "darwin" ? ["-l", /(\d+) +maximum resident/, 1] : ["-v", /Maximum resident.*: (\d+)/, 1024];
  const { stderr } = runOnce({ ...contender, command: ["/usr/bin/time", flag, ...contender.command] });
  const megabytes = (Number(pattern.exec(stderr)?.[1]) * unit) / 1e6;
  const row = { job, ours: `${megabytes.toFixed(0)} MB` };
  return limit ? { ...row, target: `< ${limit} MB`, met: megabytes < limit } : row;
}

export function markdownTable(rows: Row[]): string {
  const cells = rows.map(({ job, ours, baseline, ratio, target, met }) => {
    const result = met === undefined ? "" : met ? "met" : "**missed**";
    return [job, ours, baseline ?? "", ratio ?? "", target ?? "", result];
  });
  const heading = ["Job", "domestique", "Baseline", "Ratio", "Target", "Result"];
  return [heading, heading.map(() => "---"), ...cells].map((line) => `| ${line.join(" | ")} |`).join("\n");
}
