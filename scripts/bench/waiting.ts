// What the gate adds to the workers' own time, and how often it runs the suite.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { BINARY, cloneOf, NO_CLONES, type Row, runOnce, scratchFolder } from "./measure.ts";
import { project, toolEnvironment } from "./run.ts";

const REVIEW = `sleep 1.5; echo '{"verdict":"PASS","findings":[]}'`;

/** Its check takes about a second. */
const FILES: Record<string, string> = {
  "package.json": JSON.stringify({ scripts: { test: "sleep 0.7 && node --test test/all.js" } }),
  "prices.js": "const prices = {};\nexports.priceOf = (item) => prices[item];\n",
  "test/all.js": `const { test } = require("node:test");
const assert = require("assert");
const { priceOf } = require("../prices.js");
test("no price", () => assert.equal(priceOf("none"), undefined));
`,
};

const N = "$DOMESTIQUE_TASK";
/** Its test fails on the old code by an assertion. */
const CHANGE_FUNCTION = `echo "prices.item${N} = ${N};" >>prices.js
echo "test('item ${N}', () => assert.equal(priceOf('item${N}'), ${N}));" >>test/all.js`;
/** Its test cannot even load on the old code, so the gate tries mutants too. */
const ADD_MODULE = `echo "exports.add = (a) => a + ${N};" >add${N}.js
echo "test('add ${N}', () => assert.equal(require('../add${N}.js').add(2), 2 + ${N}));" >>test/all.js`;

function runPlan(repo: string, lines: string[], flags: string[]): number {
  const plan = join(scratchFolder(), "plan.md");
  writeFileSync(plan, lines.join("\n"));
  const env = { ...toolEnvironment(), XDG_CACHE_HOME: scratchFolder() };
  return runOnce({ command: [BINARY, "run", plan, ...flags], cwd: repo, env }).ms / 1000;
}

function tasks(count: number, mark = ""): string[] {
  return Array.from({ length: count }, (_, at) => `- [ ] ${mark}Add item ${at + 1}`);
}

interface Chain {
  repo: string;
  count: number;
  workerSec: number;
  change: string;
  atMost?: number;
}

function chain(job: string, { repo, count, workerSec, change, atMost }: Chain): Row {
  const agents = ["--worker-command", `sleep ${workerSec}; ${change}`, "--reviewer-command", REVIEW];
  const seconds = runPlan(repo, tasks(count), agents);
  const ratio = seconds / (count * workerSec);
  return {
    job,
    ours: `${seconds.toFixed(1)} s`,
    baseline: `the workers: ${count * workerSec} s`,
    ratio: ratio.toFixed(2),
    ...(atMost && { target: `≤ ${atMost}`, met: ratio <= atMost }),
  };
}

/** The tasks change no source, so that there is no proof to count. */
function suiteRuns(job: string, reviewer: string[], mistake: string, atMost: number): Row {
  const counter = scratchFolder();
  runPlan(project(FILES, "true", {}), tasks(8, "[P] "), [
    ...["--worker-command", `sleep $((${N} % 4 + 1)); echo >${N}.txt; rm -f broken.txt; ${mistake}`, ...reviewer],
    ...["--check-command", `printf . >>${counter}/runs; sleep 1; test ! -e broken.txt`, "--sandbox-write", counter],
  ]);
  const { length } = readFileSync(join(counter, "runs"), "utf8");
  return { job, ours: `${length} suite runs`, target: `≤ ${atMost}`, met: length <= atMost };
}

/** Its tests, type checks and lints take most of a minute, so the workers take a whole one. */
function publicChain(): Row {
  if (!process.env.DOMESTIQUE_CLONES) return NO_CLONES;
  const repo = cloneOf("tj/commander.js");
  runOnce({ command: ["git", "checkout", "-qB", "main", "ba6d13dd"], cwd: repo });
  const change = `sed -i "/this.nestedError = undefined/a this.field${N} = ${N};" lib/error.js
echo "import { test } from 'node:test'; import assert from 'node:assert'; import { CommanderError } from '../index.js';
test('field ${N}', () => assert.equal(new CommanderError(1, 'a', 'b').field${N}, ${N}));" >tests/field${N}.test.js
npx prettier --write lib/error.js tests/field${N}.test.js`;
  return chain("A chain of 6 in commander.js, with its install", { repo, count: 6, workerSec: 60, change });
}

/** DOMESTIQUE_BENCH_QUICK=1 leaves out the two long chains. */
export function suite(): Row[] {
  const twelve = (change: string): Chain => ({ repo: project(FILES, "true", {}), count: 12, workerSec: 3, change });
  const badFirst = `[ ${N}-$DOMESTIQUE_ATTEMPT != 4-1 ] || echo >broken.txt`;
  const rows = [
    chain("A chain of 12 tasks that each change a function", { ...twelve(CHANGE_FUNCTION), atMost: 1.2 }),
    chain("The same, but each adds a module", twelve(ADD_MODULE)),
    suiteRuns("8 parallel reviewed tasks", ["--reviewer-command", REVIEW], "", 11),
    suiteRuns("The same with one bad first attempt and no reviewer", ["--reviewer", "none"], badFirst, 14),
  ];
  if (process.env.DOMESTIQUE_BENCH_QUICK) return rows;
  const long = chain("A chain of 200 that each change a function", { ...twelve(CHANGE_FUNCTION), count: 200 });
  return [...rows, long, publicChain()];
}
