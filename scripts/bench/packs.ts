import { mkdirSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { BINARY, type Contender, compare, peakMemory, type Row, runOnce, scratchFolder } from "./measure.ts";
import { skills } from "./peers.ts";

const FILES_PER_SKILL = 5;

function repository(): string {
  const cwd = scratchFolder();
  runOnce({ command: ["git", "init", "-q", "-b", "main"], cwd });
  return cwd;
}

/** A git repo of skills, each with its text, two references, a script and an image, of about 6 KB a file. */
export function collection(files: number): string {
  const cwd = repository();
  for (let index = 0; index < files / FILES_PER_SKILL; index++) {
    const folder = join(cwd, `skills/skill-${index}`);
    const prose = (topic: string): string =>
      Array.from(
        { length: 100 },
        (_, line) => `Step ${line} of ${topic} ${index}: read it, change it, and test it.\n`,
      ).join("");
    for (const inner of ["references", "scripts"]) mkdirSync(join(folder, inner), { recursive: true });
    const head = `---\nname: skill-${index}\ndescription: Use for job ${index}.\n---\n\n`;
    writeFileSync(join(folder, "SKILL.md"), head + prose("the job"));
    for (const topic of ["usage", "errors"]) writeFileSync(join(folder, `references/${topic}.md`), prose(topic));
    writeFileSync(join(folder, "scripts/run.sh"), `#!/bin/sh\ncat <<END\n${prose("the script")}END\n`, { mode: 0o755 });
    writeFileSync(
      join(folder, "icon.png"),
      Buffer.from(Array.from({ length: 6000 }, (_, at) => (at * at + index) % 256)),
    );
  }
  runOnce({ command: ["git", "add", "-A"], cwd });
  runOnce({ command: ["git", "commit", "-q", "-m", "Add skills"], cwd });
  return cwd;
}

/** The same run in a project that has nothing installed. */
function fresh(contender: Contender): Contender {
  const cwd = repository();
  const prepare = (): void => {
    for (const name of [...readdirSync(cwd).filter((name) => name !== ".git"), ".git/domestique"])
      rmSync(join(cwd, name), { recursive: true, force: true });
  };
  return { ...contender, cwd, prepare };
}

/** The peer copies from the collection's folder, which is its warm cache. We also ask the repo for its commit. */
function rows(files: number): Row[] {
  const atMost = 0.5;
  const source = collection(files);
  const add = { name: "domestique", command: [BINARY, "--platform", "both", "--with", `git+file://${source}`] };
  const peer = skills(source);
  const [ours, theirs] = [repository(), repository()];
  runOnce({ ...add, cwd: ours });
  runOnce({ ...peer, cwd: theirs });
  const job = (name: string): string => `${name}, ${files} files, two clients`;
  return [
    compare({ job: job("Install from a warm cache"), ours: fresh(add), baseline: fresh(peer), atMost, runs: 11 }),
    compare({
      job: job("Nothing to do"),
      ours: { name: "domestique", command: [BINARY], cwd: ours },
      baseline: { ...peer, cwd: theirs },
      atMost,
      runs: 11,
    }),
  ];
}

/** Four clients have two copies of each skill between them, so this installs twice `files`. */
function stateRows(files: number): Row[] {
  const cwd = repository();
  const domestique = (...args: string[]): Contender => ({ name: "domestique", command: [BINARY, ...args], cwd });
  runOnce(domestique("--platform", "all", "--with", `guard,git+file://${collection(files)}`));
  const paths = runOnce({ command: ["git", "ls-files", "-oz"], cwd })
    .stdout.split("\0")
    .slice(0, -1);
  const bytesOf = (isState: boolean): number =>
    paths.reduce(
      (sum, path) => sum + (path.includes("/.domestique/") === isState ? statSync(join(cwd, path)).size : 0),
      0,
    );
  const [state, installed] = [bytesOf(true), bytesOf(false)];
  const megabytes = (bytes: number): string => `${(bytes / 1e6).toFixed(1)} MB`;
  const job = (name: string): string => `${name}, ${2 * files} installed files, four clients`;
  const start = JSON.stringify({ session_id: "bench", cwd, hook_event_name: "SessionStart" });
  return [
    {
      job: job("Size of the state"),
      ours: megabytes(state),
      baseline: `the files: ${megabytes(installed)}`,
      ratio: (state / installed).toFixed(2),
      target: "≤ 0.2",
      met: state <= installed / 5,
    },
    peakMemory(job("Peak memory of `status`"), domestique("status"), 150),
    peakMemory(job("Peak memory of a hook"), { ...domestique("hook", "claude"), input: start }, 150),
  ];
}

export function suite(): Row[] {
  if (process.env.DOMESTIQUE_BENCH_QUICK) return rows(500);
  return [...[50, 500, 5000].flatMap(rows), ...stateRows(10_000)];
}
