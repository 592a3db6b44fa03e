// `domestique run` beside ralphy, with stub agents that sleep and run the tests. What matters is the time above their own.
import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { installPackage, PROJECT } from "../project.ts";
import { BINARY, type Contender, median, type Row, runOnce, scratchFolder } from "./measure.ts";

const WORKERS = 4;

/**
 * Both runners start this. It finds its task in the prompt, sleeps, writes a file, runs the tests, and commits it as ralphy requires.
 * Our briefs name other tasks too, so there it looks for its own id.
 */
const STUB_AGENT = `#!/bin/sh
case $1 in --version) echo 2.1.0; exit;; esac
set -- $({ echo "$*"; cat; } | sed -n "s/.*Write note \\(\${DOMESTIQUE_TASK:-[0-9]*}\\) in \\([0-9]*\\) seconds now.*/\\1 \\2/p" | tail -n 1)
sleep "$2"
mkdir -p notes
echo "$1" >"notes/$1.txt"
$AGENT_TESTS >/dev/null
git add notes && git commit -qm "Add note $1"
echo '{"type":"result","result":"DONE","usage":{"input_tokens":1,"output_tokens":1}}'
`;

const NODE_FILES: Record<string, string> = {
  "package.json": JSON.stringify({
    name: "shop",
    scripts: { test: "mocha" },
    dependencies: { express: "5.3.0" },
    devDependencies: { eslint: "10.17.0", mocha: "12.0.3", typescript: "5.9.3" },
  }),
  ".gitignore": "node_modules\n.ralphy*\n",
  "app.js": 'module.exports = require("express")();\n',
  "test/app.js": 'it("has an app", () => require("assert").ok(require("../app.js").listen));\n',
};

const CARGO_FILES: Record<string, string> = {
  "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n',
  ".gitignore": "target\n.ralphy*\n",
  "src/lib.rs":
    "pub fn add(a: u8, b: u8) -> u8 {\n    a + b\n}\n\n#[test]\nfn adds() {\n    assert_eq!(add(1, 2), 3);\n}\n",
};

interface Workload {
  repo: string;
  env: Record<string, string>;
  /** What each task's agent sleeps, in seconds. */
  sleeps: number[];
}

function sh(cwd: string, script: string, env?: Record<string, string>): string {
  return runOnce({ cwd, env, command: ["sh", "-ec", script] }).stdout;
}

/** The scratch HOME has none of the user's settings, so the tools are told where their own files are. */
export function toolEnvironment(): Record<string, string> {
  const bin = scratchFolder();
  writeFileSync(join(bin, "claude"), STUB_AGENT, { mode: 0o755 });
  const npm = (key: string): string => execFileSync("npm", ["config", "get", key], { encoding: "utf8" }).trim();
  return {
    PATH: `${bin}:${process.env.PATH}`,
    npm_config_registry: npm("registry"),
    npm_config_cache: npm("cache"),
    npm_config_prefer_offline: "true",
    npm_config_audit: "false",
    RUSTUP_HOME: process.env.RUSTUP_HOME ?? join(homedir(), ".rustup"),
  };
}

export function project(files: Record<string, string>, install: string, env: Record<string, string>): string {
  const repo = scratchFolder();
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(repo, path)), { recursive: true });
    writeFileSync(join(repo, path), text);
  }
  sh(repo, `${install}; git init -qb main; git config gc.auto 0; git add -A; git commit -qm Start; git tag start`, env);
  sh(repo, "git config user.name bench; git config user.email bench@example.com");
  return repo;
}

function titlesOf({ sleeps }: Workload): string[] {
  return sleeps.map((seconds, at) => `Write note ${at} in ${seconds} seconds now`);
}

function reset(repo: string): void {
  sh(
    repo,
    "git checkout -qf main; git reset -q --hard start; rm -rf .git/domestique-runs .ralphy*; git worktree prune",
  );
  sh(repo, "git for-each-ref --format='delete %(refname)' refs/heads | grep -v /main | git update-ref --stdin");
}

let runsStarted = 0;

/** With no flags, so the install and the check are detected. Its first run has an empty cache. */
function domestique(workload: Workload, keys: object = {}): Contender {
  const { repo, env } = workload;
  const [job, cache] = [join(scratchFolder(), "job.json"), scratchFolder()];
  const slices = titlesOf(workload).map((spec, at) => ({ slice_id: at, spec }));
  const prepare = (): void => {
    reset(repo);
    // Each run's results are new trees, so that no check of a task is remembered from the run before.
    const worker_command = `claude; echo ${runsStarted++} >>notes/$DOMESTIQUE_TASK.txt`;
    writeFileSync(job, JSON.stringify({ arc_id: "bench", max_workers: WORKERS, worker_command, ...keys, slices }));
  };
  return {
    name: "domestique",
    command: [BINARY, "run", job],
    cwd: repo,
    env: { ...env, XDG_CACHE_HOME: cache },
    prepare,
  };
}

/** It runs no check, and its worktrees use the user's own dependencies. */
function ralphy(workload: Workload): Contender {
  const { repo, env } = workload;
  const tools = resolve(process.env.DOMESTIQUE_TOOLS || join(PROJECT, ".cache/tools"));
  const program = join(installPackage("ralphy-cli", "4.7.2", join(tools, "ralphy")), "../.bin/ralphy");
  const tasks = titlesOf(workload).map((title) => `  - title: ${title}\n    completed: false\n    parallel_group: 1\n`);
  const prepare = (): void => {
    reset(repo);
    writeFileSync(join(repo, ".ralphy-tasks.yaml"), `tasks:\n${tasks.join("")}`);
  };
  const mode = ["--parallel", "--max-parallel", String(WORKERS)];
  return { name: "ralphy", command: [program, "--yaml", ".ralphy-tasks.yaml", ...mode], cwd: repo, env, prepare };
}

/** How long the agents take if each starts the moment that a worker is free. */
function boundOf({ repo, env, sleeps }: Workload): number {
  const tests = runOnce({ cwd: repo, env, command: ["sh", "-c", "$AGENT_TESTS"] }).ms / 1000;
  const freeAt: number[] = new Array(WORKERS).fill(0);
  for (const seconds of sleeps) freeAt[freeAt.indexOf(Math.min(...freeAt))] = Math.min(...freeAt) + seconds + tests;
  return Math.max(...freeAt);
}

function row(job: string, ours: number, theirs: number, atMost?: number): Row {
  const ratio = ours / theirs;
  const target = atMost === undefined ? {} : { target: `≤ ${atMost}`, met: ratio <= atMost };
  return {
    job,
    ours: `${ours.toFixed(1)} s`,
    baseline: `ralphy: ${theirs.toFixed(1)} s`,
    ratio: ratio.toFixed(2),
    ...target,
  };
}

/** The medians of `rounds`, each a first run, a repeat run on what that left in the cache, and ralphy's. */
function besideRalphy(name: string, workload: Workload, { rounds = 1, hasTargets = false } = {}): Row[] {
  const samples = Array.from({ length: rounds }, () => {
    const ours = domestique(workload);
    const seconds = [ours, ours, ralphy(workload)].map((contender) => runOnce(contender).ms / 1000);
    // It exits 0 even if a task is lost.
    const notes = Number(sh(workload.repo, "git ls-tree -r --name-only main notes | wc -l"));
    if (notes !== workload.sleeps.length) throw new Error(`ralphy landed ${notes} tasks of ${name}.`);
    return seconds;
  });
  const [first = 0, repeat = 0, theirs = 0] = [0, 1, 2].map((at) => median(samples.map((round) => round[at] ?? 0)));
  const bound = boundOf(workload);
  if (repeat < bound) throw new Error(`${name} took less than its agents' own time, so they did not all sleep.`);
  return [
    row(
      `${name}: repeat run, above the ${bound.toFixed(1)} s bound`,
      repeat - bound,
      theirs - bound,
      hasTargets ? 0.4 : undefined,
    ),
    row(`${name}: first run, with its install`, first, theirs, hasTargets ? 1.2 : undefined),
  ];
}

/** The engine's own peak, so with no check, whose programs would count too. */
function memory(job: string, workload: Workload, keys: object): Row {
  const { command, cwd, env, prepare } = domestique(workload, { setup_command: "", check_command: "", ...keys });
  prepare?.();
  const { resourceUsage, exitCode, stdout } = Bun.spawnSync(command, { cwd, env: { ...env, HOME: scratchFolder() } });
  if (exitCode !== 0) throw new Error(stdout.toString());
  const megabytes = resourceUsage.maxRSS / 1e6;
  return { job, ours: `${megabytes.toFixed(0)} MB`, target: "< 150", met: megabytes < 150 };
}

const oneToFour = (count: number): number[] => Array.from({ length: count }, (_, at) => (at % 4) + 1);

/** DOMESTIQUE_BENCH_QUICK=1 runs only the workload that has targets. */
export function suite(): Row[] {
  const env = toolEnvironment();
  const node = { repo: project(NODE_FILES, "npm install --silent", env), env: { ...env, AGENT_TESTS: "npm test" } };
  const rows = besideRalphy("12 tasks, npm", { ...node, sleeps: oneToFour(12) }, { rounds: 3, hasTargets: true });
  if (process.env.DOMESTIQUE_BENCH_QUICK) return rows;

  const noisy = { worker_command: "yes 'a line of output' | head -c 200000000; touch $DOMESTIQUE_TASK" };
  const cargo = Bun.which("cargo") && { repo: project(CARGO_FILES, "cargo test -q", env), env, sleeps: oneToFour(12) };
  return [
    ...rows,
    ...besideRalphy("200 tasks, npm", { ...node, sleeps: oneToFour(200) }),
    ...(cargo ? besideRalphy("12 tasks, Cargo", cargo) : [{ job: "12 tasks, Cargo", ours: "cargo is not on PATH" }]),
    memory("Peak memory, 200 tasks", { ...node, env, sleeps: new Array(200).fill(0) }, {}),
    memory("Peak memory, 8 workers printing 200 MB each", { ...node, sleeps: oneToFour(8) }, noisy),
  ];
}
