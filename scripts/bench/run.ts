import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { BINARY, type Contender, compare, type Row, runOnce, scratchFolder, timeInterleaved } from "./measure.ts";

const WORKER = "echo done > area$DOMESTIQUE_TASK/result.txt";
const REVIEWED = { check_command: "true", reviewer_command: `echo '{"verdict":"PASS","findings":[]}'` };

interface Fixture {
  repo: string;
  /** Where the engine keeps its worktrees. */
  cache: string;
}

function sh(cwd: string, script: string): string {
  return runOnce({ cwd, command: ["sh", "-ec", script] }).stdout;
}

/** Files of about 8 kB, ten to a folder. */
function fixture(files: number): Fixture {
  const repo = scratchFolder();
  for (let file = 0; file < files; file++) {
    const folder = Math.floor(file / 10);
    const path = join(repo, `area${folder % 160}/module${folder}/file${file}.js`);
    const line = (_: unknown, at: number): string => `export const value${at} = ${Math.sin(file * 200 + at)};\n`;
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, Array.from({ length: 200 }, line).join(""));
  }
  // A checkout in use is older than its index. Until it is, git reads every file at every look.
  sh(
    repo,
    "git init -qb main; git config gc.auto 0; git add -A; git commit -qm files; git gc -q; sleep 1; git status -s",
  );
  return { repo, cache: scratchFolder() };
}

function engine({ repo, cache }: Fixture, slices: number, keys: object = {}, cold = false): Contender {
  const slice = (_: unknown, id: number): object => ({
    slice_id: id,
    spec: "Finish it",
    files_in_scope: [`area${id}`],
  });
  const job = join(scratchFolder(), "job.json");
  writeFileSync(
    job,
    JSON.stringify({ arc_id: "bench", worker_command: WORKER, slices: Array.from({ length: slices }, slice), ...keys }),
  );
  const prepare = (): void => {
    sh(repo, "git update-ref -d refs/heads/domestique/bench; rm -rf .git/domestique-runs");
    if (cold) rmSync(cache, { recursive: true, force: true });
  };
  return { name: "domestique", command: [BINARY, "run", job], cwd: repo, env: { XDG_CACHE_HOME: cache }, prepare };
}

function worktreeAdds({ repo }: Fixture, count: number): Contender {
  const folder = scratchFolder();
  const adds = Array.from({ length: count }, (_, at) => `git worktree add -q --detach "$1/${at}"`);
  const prepare = (): void => {
    rmSync(folder, { recursive: true, force: true });
    sh(repo, "git worktree prune");
  };
  return {
    name: `${count} × git worktree add`,
    command: ["sh", "-ec", adds.join("\n"), "sh", folder],
    cwd: repo,
    prepare,
  };
}

/** What twelve more tasks add, one at a time, so that start-up is left out. The check and reviewer are instant. */
function reviewedTask(small: Fixture): Row {
  const serial = (tasks: number): Contender => engine(small, tasks, { ...REVIEWED, max_workers: 1 });
  const [few, many, add] = timeInterleaved([serial(4), serial(16), worktreeAdds(small, 1)], 5) as [
    number,
    number,
    number,
  ];
  const each = (many - few) / 12;
  const baseline = `1 × git worktree add: ${add.toFixed(1)} ms`;
  return {
    job: "Overhead of a reviewed task",
    ours: `${each.toFixed(1)} ms`,
    baseline,
    ratio: (each / add).toFixed(2),
    target: "≤ 1",
    met: each <= add,
  };
}

function disk(small: Fixture): Row {
  // Instant workers would get by with fewer checkouts.
  runOnce(engine(small, 16, { worker_command: `sleep 1; ${WORKER}`, oracle_command: "true" }, true));
  const kilobytes = (path: string): number => Number.parseInt(sh(path, "du -sk ."), 10);
  const checkouts = kilobytes(small.cache) / (kilobytes(small.repo) - kilobytes(join(small.repo, ".git")));
  return {
    job: "Disk, with 4 workers and an oracle",
    ours: `${checkouts.toFixed(1)} checkouts`,
    target: "≤ 5",
    met: checkouts <= 5,
  };
}

function memory(small: Fixture): Row {
  const worker_command = `yes 'a line of output' | head -c 200000000; ${WORKER}`;
  const noisy = engine(small, 8, { worker_command });
  noisy.prepare?.();
  const { resourceUsage, exitCode } = Bun.spawnSync(noisy.command, {
    cwd: noisy.cwd,
    env: { PATH: process.env.PATH, HOME: small.cache, ...noisy.env },
  });
  if (exitCode !== 0) throw new Error(readFileSync(join(small.repo, ".git/domestique-runs/bench/report.md"), "utf8"));
  const megabytes = resourceUsage.maxRSS / 1e6;
  return {
    job: "Peak memory, 8 workers printing 200 MB each",
    ours: `${megabytes.toFixed(0)} MB`,
    target: "< 150",
    met: megabytes < 150,
  };
}

export function suite(): Row[] {
  const small = fixture(2400);
  const baseline = worktreeAdds(small, 17);
  const alone = (job: string, contender: Contender): Row => ({
    job,
    ours: `${timeInterleaved([contender], 1)[0]?.toFixed(0)} ms`,
  });
  const rows = [
    compare({
      job: "16 slices, 2,400 files, cold",
      ours: engine(small, 16, {}, true),
      baseline,
      atMost: 0.333,
      runs: 5,
    }),
    compare({ job: "16 slices, 2,400 files, warm", ours: engine(small, 16), baseline, atMost: 0.166, runs: 5 }),
    reviewedTask(small),
    disk(small),
    memory(small),
    alone("160 slices, 2,400 files, warm", engine(small, 160)),
  ];
  const large = fixture(25_000);
  return [
    ...rows,
    alone("16 slices, 25,000 files, cold", engine(large, 16, {}, true)),
    alone("16 slices, 25,000 files, warm", engine(large, 16)),
  ];
}
