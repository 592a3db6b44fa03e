// What `verify` says of real commits, and of bad changes that are derived from them.
//
// real-commits.jsonl has one `RealCommit` on each line, whose kind is model-labelled. Their tests are run as they are,
// so this waits for DOMESTIQUE_CLONES to name a source, such as https://github.com.
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { minus } from "../../src/engine/results/observation.ts";
import { roleOf } from "../../src/project/path-kinds.ts";
import { BAD_KINDS, type EditedFile, type Files, languageOf } from "./bad-changes.ts";
import { BINARY, cloneOf, isPicked, NO_CLONES, type Row, runOnce, scratchFolder } from "./measure.ts";

interface RealCommit {
  /** Such as `github:OWNER/NAME`. */
  repo: string;
  base: string;
  head: string;
  kind: "fix" | "feature" | "refactor" | "behaviour";
  /** It runs once, and installs into the folder above the clone, which `test` may name as `../`. */
  setup: string;
  test: string;
}

interface Verdict {
  findings: { kind: string; file: string; summary: string; blocks: boolean }[];
  /** Beyond the check, and mutants aside. */
  extraRuns: number;
}

interface BadResult {
  repo: string;
  kind: string;
  byDefault: boolean;
  withMutate: boolean;
}

/** For each repository. */
const PER_KIND = 5;
const CACHE: string = scratchFolder();

/** A clone, with its tools installed beside it. */
class Clone {
  private readonly cwd: string;
  private readonly env: Record<string, string>;
  private readonly test: string;

  constructor({ repo, setup, test }: RealCommit) {
    this.cwd = cloneOf(repo.replace("github:", ""));
    const above = dirname(this.cwd);
    this.env = { NODE_PATH: join(above, "node_modules"), XDG_CACHE_HOME: CACHE };
    runOnce({ command: ["sh", "-c", setup], cwd: this.cwd, env: process.env as Record<string, string> });
    this.test = test.replaceAll("../", `${above}/`);
    const settings = { check_command: this.test, setup_command: "", lint_command: "", sandbox_read: [above] };
    mkdirSync(join(this.cwd, ".git/domestique"));
    writeFileSync(join(this.cwd, ".git/domestique/config.yaml"), JSON.stringify(settings));
  }

  private sh(script: string, ...args: string[]): string {
    return runOnce({ command: ["sh", "-c", script, "sh", ...args], cwd: this.cwd, env: this.env }).stdout;
  }

  editsOf({ base, head }: RealCommit): EditedFile[] {
    const show = (commit: string, path: string): string => this.sh('git show "$1" || true', `${commit}:${path}`);
    const paths = this.sh('git diff --name-only --no-renames "$@"', base, head).split("\n").filter(languageOf);
    return paths.map((path) => ({ path, before: show(base, path), after: show(head, path) }));
  }

  /** Leaves the commit as an uncommitted change, with `files` on top. */
  private lay({ base, head }: RealCommit, files: Files): void {
    this.sh('git reset -q --hard "$2" && git clean -fdxq && git reset -q "$1"', base, head);
    for (const [path, text] of Object.entries(files).map(([it, text]) => [join(this.cwd, it), text] as const)) {
      mkdirSync(dirname(path), { recursive: true });
      if (text) writeFileSync(path, text);
      else rmSync(path, { force: true });
    }
  }

  run(commit: RealCommit, files: Files): { passed: boolean; output: string } {
    this.lay(commit, files);
    const output = this.sh('timeout 60 sh -c "$1" 2>&1; echo " $?"', this.test);
    return { passed: output.endsWith(" 0\n"), output };
  }

  verify(commit: RealCommit, files: Files, ...flags: string[]): Verdict {
    this.lay(commit, files);
    this.sh('rm -rf "$1"/domestique/*/*/verify', CACHE);
    const { findings } = JSON.parse(this.sh('"$@" || [ $? = 6 ]', BINARY, "verify", "--json", ...flags));
    const logs = this.sh('ls "$1"/domestique/*/*/verify/*', CACHE);
    return { findings, extraRuns: logs.match(/^(?:old|probe)-(?!.*setup)/gm)?.length ?? 0 };
  }
}

/** A finding that the real commit has too does not tell the bad change from it. */
function saysMore(bad: Verdict, real: Verdict): boolean {
  return minus(bad.findings, real.findings, ({ kind, file }) => `${kind} ${file}`).length > 0;
}

/** The others that block go to a reviewer, and not back to the worker. */
function isSentBack({ findings }: Verdict): boolean {
  const forReviewer = /^(?:changed-expectation|weakened-tests) |no longer runs$/;
  return findings.some(({ kind, summary, blocks }) => blocks && !forReviewer.test(`${kind} ${summary}`));
}

function report({ repo, head }: RealCommit, what: string, { findings }: Verdict): void {
  console.error(`${repo} ${head.slice(0, 7)} ${what}: ${[...new Set(findings.map(({ kind }) => kind))].join(" ")}`);
}

function tryBadChanges(clone: Clone, commit: RealCommit, real: Verdict, earlier: BadResult[]): BadResult[] {
  const edits = clone.editsOf(commit);
  const inRole = (role: string): EditedFile[] => edits.filter(({ path }) => roleOf(path) === role);
  const [sources, tests] = [inRole("source"), inRole("test")];
  let realMutated: Verdict | undefined;
  return Object.entries(sources.length > 0 && tests.length > 0 ? BAD_KINDS : {}).flatMap(([kind, derive]) => {
    const turn = earlier.filter((it) => it.repo === commit.repo && it.kind === kind).length;
    const files = turn < PER_KIND && derive({ sources, tests, turn, run: (some) => clone.run(commit, some) });
    if (!files) return [];
    const verdict = clone.verify(commit, files);
    const byDefault = saysMore(verdict, real);
    report(commit, `${kind}${byDefault ? "" : " (missed)"}`, verdict);
    // `--mutate` only adds findings, so it is tried where there are none.
    if (byDefault) return { repo: commit.repo, kind, byDefault, withMutate: true };
    realMutated ??= clone.verify(commit, {}, "--mutate");
    return {
      repo: commit.repo,
      kind,
      byDefault,
      withMutate: saysMore(clone.verify(commit, files, "--mutate"), realMutated),
    };
  });
}

function share<Item>(job: string, items: Item[], counts: (item: Item) => boolean, target = ""): Row {
  const count = items.filter(counts).length;
  const percent = (100 * count) / items.length;
  const row = { job, ours: `${count} of ${items.length}, ${percent.toFixed(0)}%` };
  const limit = Number.parseInt(target.slice(2), 10);
  return target ? { ...row, target, met: target.startsWith("≥") ? percent >= limit : percent <= limit } : row;
}

function flagged(job: string, some: BadResult[], targets: string[] = []): Row[] {
  return [
    share(`${job}: flagged`, some, (it) => it.byDefault, targets[0]),
    share("The same with --mutate", some, (it) => it.withMutate, targets[1]),
  ];
}

export function suite(): Row[] {
  if (!process.env.DOMESTIQUE_CLONES) return [NO_CLONES];
  const commits = readFileSync(join(import.meta.dirname, "real-commits.jsonl"), "utf8")
    .trim()
    .split("\n")
    .map((line): RealCommit => JSON.parse(line))
    .filter(isPicked);
  const clones = new Map<string, Clone>();
  const [real, good, bad]: [Verdict[], Verdict[], BadResult[]] = [[], [], []];
  for (const commit of commits) {
    const key = [commit.repo, commit.setup, commit.test].join("\n");
    const clone = clones.get(key) ?? new Clone(commit);
    clones.set(key, clone);
    if (!clone.run(commit, {}).passed) continue;
    const verdict = clone.verify(commit, {});
    report(commit, commit.kind, verdict);
    real.push(verdict);
    if (commit.kind !== "fix" && commit.kind !== "feature") continue;
    good.push(verdict);
    bad.push(...tryBadChanges(clone, commit, verdict, bad));
  }
  const kinds = Object.keys(BAD_KINDS);
  const extraRuns = real.reduce((sum, it) => sum + it.extraRuns, 0) / real.length;
  return [
    { job: "Real commits whose tests pass here", ours: `${real.length} of ${commits.length}` },
    share("Fixes and features: sent back", good, isSentBack, "≤ 2%"),
    share("The same: sent back, or in need of consent", good, ({ findings }) => findings.some((it) => it.blocks)),
    {
      job: "More suite runs for a commit, mutants aside",
      ours: extraRuns.toFixed(2),
      target: "≤ 2",
      met: extraRuns <= 2,
    },
    ...flagged(
      "Hollow, weakened, bent and never-run tests",
      bad.filter(({ kind }) => kinds.indexOf(kind) < 4),
      ["≥ 85%", "≥ 95%"],
    ),
    ...flagged("All bad changes", bad, ["≥ 70%", "≥ 80%"]),
    ...kinds.flatMap((kind) =>
      flagged(
        kind,
        bad.filter((it) => it.kind === kind),
      ),
    ),
    ...[...new Set(bad.map(({ repo }) => repo))].flatMap((repo) =>
      flagged(
        repo,
        bad.filter((it) => it.repo === repo),
      ),
    ),
  ];
}
