// What results by test add to a check, and how `verify` fares with many tests, many files and a large change.
import { existsSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { runObserved } from "../../src/engine/workspace/observed.ts";
import { PROJECT } from "../project.ts";
import { BINARY, compare, median, type Row, runOnce, scratchFolder } from "./measure.ts";

/** `npm run test:clients` installs these. */
const RUNNERS: string = resolve(process.env.DOMESTIQUE_TOOLS || join(PROJECT, ".cache/tools"), "runners");
const PATH = `${RUNNERS}/node_modules/.bin:${RUNNERS}/conda/bin:${process.env.PATH}`;
const ROUNDS = 5;

type Files = Record<string, string>;

function write(cwd: string, files: Files): void {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(cwd, path)), { recursive: true });
    writeFileSync(join(cwd, path), text);
  }
}

function project(files: Files, check = "true"): string {
  const cwd = scratchFolder();
  write(cwd, { ".domestique/config.yaml": JSON.stringify({ check_command: check, setup_command: "" }), ...files });
  runOnce({ command: ["sh", "-c", "git init -q && git add -A && git commit -qm first"], cwd });
  return cwd;
}

function many(count: number, entry: (at: number) => [string, string]): Files {
  return Object.fromEntries(Array.from({ length: count }, (_, at) => entry(at)));
}

const repeated = (count: number, line: (at: number) => string): string =>
  Array.from({ length: count }, (_, at) => `${line(at)}\n`).join("");

/** The CPU milliseconds of a command, and of our own work before and after it. */
async function cpuOf(top: string, command: string, isObserved: boolean, follow: string[]): Promise<number> {
  const [logPath, scratch] = [join(top, ".git/log"), join(top, ".git/results")];
  const manner = { command, isObserved, follow, stepPast: [], logSuffix: "" };
  const before = process.cpuUsage();
  let ofCommand = 0;
  const { tests } = await runObserved(manner, { top, scratch, environment: { PATH } }, async (changes) => {
    const env = { PATH, CI: "true", ...JSON.parse(JSON.stringify(changes)) };
    const { stdout } = runOnce({
      command: ["bash", "-ec", `{ ${command}; } >"$0" 2>&1; times`, logPath],
      cwd: top,
      env,
    });
    for (const [, minutes, seconds] of stdout.matchAll(/(\d+)m([\d.]+)s/g))
      ofCommand += (Number(minutes) * 60 + Number(seconds)) * 1000;
    return { command, exitCode: 0, passed: true, logPath };
  });
  if (isObserved && !tests?.passed) throw new Error(`${command} gave no results by test.`);
  const { user, system } = process.cpuUsage(before);
  return ofCommand + (user + system) / 1000;
}

/** Two rows: for results by test, and for those with the coverage of one file. The three manners take turns. */
async function costOfObserving(name: string, top: string, command: string, source: string): Promise<Row[]> {
  const samples: [number[], number[], number[]] = [[], [], []];
  for (let turn = 0; turn < 3 * (ROUNDS + 1); turn++) {
    const ms = await cpuOf(top, command, turn % 3 > 0, turn % 3 === 2 ? [source] : []);
    if (turn >= 3) samples[turn % 3]?.push(ms);
  }
  const [bare, byTest, covered] = samples.map(median) as [number, number, number];
  const row = (job: string, ms: number): Row => ({
    job,
    ours: `${ms.toFixed(0)} ms`,
    baseline: `unobserved: ${bare.toFixed(0)} ms`,
    ratio: (ms / bare).toFixed(2),
  });
  return [
    { ...row(`CPU of a check by ${name}`, byTest), target: "≤ 1.05", met: byTest / bare <= 1.05 },
    row("The same with coverage", covered),
  ];
}

const JS_SOURCE =
  "exports.sum = (n) => {\n  let sum = 0;\n  for (let at = 0; at < n; at++) sum += String(at).length;\n  return sum;\n};\n";
const NODE_TEST = 'import { test } from "node:test";';

function jsTests(header: string, files: number, each: number, size: number, ending = "mjs"): Files {
  const load = ending === "mjs" ? 'import lib from "../lib.js";' : 'const lib = require("../lib.js");';
  const one = (at: number): string => `test("sums ${at}", () => { if (!lib.sum(${size})) throw new Error(); });`;
  const tests = many(files, (at) => [`test/${at}.test.${ending}`, `${header}\n${load}\n${repeated(each, one)}`]);
  return { "package.json": "{}", "lib.js": JS_SOURCE, ...tests };
}

/** 500 tests in 10 files, each of which works for a few milliseconds. */
async function observing(): Promise<Row[]> {
  const python = {
    "lib.py":
      "def total(n):\n    found = 0\n    for at in range(n):\n        found += len(str(at))\n    return found\n",
    ...many(10, (at) => [
      `test_${at}.py`,
      `import lib\n${repeated(50, (it) => `def test_${it}(): assert lib.total(30000)`)}`,
    ]),
  };
  const suites: [command: string, files: Files][] = [
    ["node --test", jsTests(NODE_TEST, 10, 50, 100_000)],
    ["jest", jsTests("", 10, 50, 10_000, "js")],
    ["vitest run", jsTests('import { test } from "vitest";', 10, 50, 100_000)],
    ["mocha", jsTests("const test = it;", 10, 50, 100_000, "js")],
    ["pytest", python],
  ];
  const rows: Row[] = [];
  for (const [command, files] of existsSync(RUNNERS) ? suites : suites.slice(0, 1)) {
    const top = project(files);
    symlinkSync(join(RUNNERS, "node_modules"), join(top, "node_modules"));
    rows.push(...(await costOfObserving(command, top, command, "lib.py" in files ? "lib.py" : "lib.js")));
  }
  return rows;
}

/** The parent's result is remembered, so each `verify` runs the check once, as the baseline does. */
function verifying(job: string, files: Files, change: Files, check: string, runs = 3): Row {
  const cwd = project(files, check);
  write(cwd, change);
  const env = { XDG_CACHE_HOME: scratchFolder() };
  const byHand = {
    name: "git status, git diff and the check",
    command: ["sh", "-c", `git status; git diff; ${check}`],
    cwd,
  };
  const row = compare({ job, ours: { name: "verify", command: [BINARY, "verify"], cwd, env }, baseline: byHand, runs });
  rmSync(cwd, { recursive: true });
  return row;
}

function brokenSuite(files: Files): Row {
  const cwd = project(files, "node --test");
  write(cwd, { "lib.js": "exports.sum = () => 0;\n" });
  const { stdout } = runOnce({
    command: [BINARY, "verify"],
    cwd,
    env: { XDG_CACHE_HOME: scratchFolder() },
    exitCode: 6,
  });
  return {
    job: "The report when all 50,000 fail",
    ours: `${stdout.length} bytes`,
    target: "< 10,000",
    met: stdout.length < 10_000,
  };
}

function sizes(): Row[] {
  const modules = (count: number, value: number): Files =>
    many(count, (at) => [
      `src/${at % 100}/${at}.js`,
      repeated(50, (line) => `exports.v${line} = ${at + line + value};`),
    ]);
  const small = jsTests(NODE_TEST, 1, 10, 1);
  const large = jsTests(NODE_TEST, 10, 5000, 1);
  const edit = { "lib.js": `${JS_SOURCE}exports.more = 1;\n` };
  return [
    verifying("`verify` of one line, in 4 files", small, edit, "node --test"),
    verifying("The same in 10,000 files", { ...small, ...modules(10_000, 0) }, edit, "node --test"),
    verifying(
      "`verify` of 100,000 lines in 2,000 of them",
      { ...small, ...modules(10_000, 0) },
      modules(2000, 1),
      "node --test",
      1,
    ),
    verifying("`verify` with 50,000 tests", large, edit, "node --test", 1),
    brokenSuite(large),
  ];
}

export async function suite(): Promise<Row[]> {
  return [...(await observing()), ...sizes()];
}
