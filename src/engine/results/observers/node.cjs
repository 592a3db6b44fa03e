// Node loads this into every process of a check. In a test runner it writes down what the tests did, as lines of JSON
// or in the runner's own report, below DOMESTIQUE_RESULTS. It keeps to syntax that old versions of Node have.
// biome-ignore-all lint/style/useNodejsImportProtocol: Node 14 cannot require by it.
const fs = require("fs");
const path = require("path");

const folder = process.env.DOMESTIQUE_RESULTS;
const outputFile = (ending) => path.join(folder, `${process.pid}-${Math.random().toString(36).slice(2)}.${ending}`);
// A test may replace these with mocks.
const { openSync, writeSync, readFileSync } = fs;
const stringify = JSON.stringify;
/** The files whose lines are to be followed. */
const followed = (process.env.DOMESTIQUE_FOLLOW || "").split("\n").filter(Boolean);
let records;

function record(fields) {
  records = records || openSync(outputFile("jsonl"), "a");
  writeSync(records, `${stringify(fields)}\n`);
}

/** What a runner starts from here on is a test, or a test's own subject, and its results are not the project's. */
function claim(runner) {
  process.env.DOMESTIQUE_RUNNER = runner;
  record({ runner });
}

function addArguments(...added) {
  const end = process.argv.indexOf("--");
  process.argv.splice(end < 0 ? process.argv.length : end, 0, ...added);
}

/** An old failure must not keep the other tests from running. */
function neverBail() {
  const at = process.argv.findIndex((word) => /^(--bail|-b)(=|$)/.test(word));
  if (at >= 0) process.argv.splice(at, /^\d+$/.test(process.argv[at + 1]) ? 2 : 1);
  addArguments("--bail=0");
}

const hasArgument = (pattern) => process.argv.some((word) => pattern.test(word));

/** Our options for coverage would replace the project's own, such as its thresholds. */
function mayCover() {
  const configs = fs.readdirSync(".").filter((name) => /^(package\.json|(jest|vitest|vite)\.config\.\w+)$/.test(name));
  const isConfigured = configs.some((name) =>
    /threshold|collectCoverage"?:|enabled:/i.test(readFileSync(name, "utf8")),
  );
  return followed.length > 0 && !hasArgument(/coverage/i) && !isConfigured;
}

const fromHere = (file) => path.relative(".", file).replace(/[()[\]{}*?!+@]/g, "?");

function observeJest() {
  claim("jest");
  if (hasArgument(/^--(json|outputFile|listTests|showConfig)/)) return;
  neverBail();
  // `--testLocationInResults` would add a tenth to the time of quick tests.
  addArguments("--json", `--outputFile=${outputFile("jest")}`);
  if (!mayCover()) return;
  const files = followed.map((file) => `--collectCoverageFrom=**/${path.basename(fromHere(file))}`);
  addArguments("--coverage", "--coverageReporters=lcovonly", `--coverageDirectory=${outputFile("lcov")}`, ...files);
}

function observeVitest() {
  claim("vitest");
  if (hasArgument(/^--outputFile|^--reporter=json|^(bench|list)$/)) return;
  neverBail();
  const usual = hasArgument(/^--reporter/) ? [] : ["--reporter=default"];
  addArguments(...usual, "--reporter=json", `--outputFile.json=${outputFile("jest")}`);
  if (!mayCover()) return;
  require.resolve("@vitest/coverage-v8", { paths: [process.cwd()] });
  const files = followed.map((file) => `--coverage.include=${fromHere(file)}`);
  const report = ["--coverage.reporter=lcovonly", `--coverage.reportsDirectory=${outputFile("lcov")}`];
  addArguments("--coverage.enabled", "--coverage.provider=v8", "--coverage.reportOnFailure", ...report, ...files);
}

const messageOf = (error) => String((error && (error.stack || error.message)) || error || "");

/** Calls `listener` with each event that an object of this class emits. */
function listenTo({ prototype }, listener) {
  const emit = Object.hasOwn(prototype, "emit") && prototype.emit;
  function observedEmit(...args) {
    listener(...args);
    return (emit || Object.getPrototypeOf(prototype).emit).apply(this, args);
  }
  Object.defineProperty(prototype, "emit", { value: observedEmit, configurable: true, writable: true });
}

function observeMocha(root) {
  const statuses = { pass: "passed", fail: "failed", pending: "skipped" };
  const [runner, suite] = ["lib/runner", "lib/suite"].map((name) => require(path.join(root, name)));
  Object.defineProperty((suite.Suite || suite).prototype, "_bail", { get: () => false, set() {} });
  listenTo(runner.Runner || runner, (event, test, error) => {
    if (process.env.MOCHA_WORKER_ID) return;
    if (event === "start") claim("mocha");
    if (statuses[event])
      record({ name: test.fullTitle(), file: test.file, status: statuses[event], message: messageOf(error) });
  });
}

function observeNodeTest() {
  const titles = [];
  const errorOutput = {};
  listenTo(require("stream").Readable, (event, test) => {
    if (typeof event !== "string" || !event.startsWith("test:") || !test) return;
    if (!process.env.DOMESTIQUE_RUNNER) claim("node:test");
    if (event === "test:stderr")
      errorOutput[path.resolve(test.file)] = `${errorOutput[path.resolve(test.file)] || ""}${test.message}`;
    if (event === "test:start") titles.splice(test.nesting, titles.length, test.name);
    if (event !== "test:pass" && event !== "test:fail") return;
    const { error, type } = test.details || {};
    if (error ? error.failureType === "subtestsFailed" : type === "suite" && !test.skip) return;
    const isFile = test.nesting === 0 && path.resolve(test.name) === test.file;
    const name = isFile ? "" : [...titles.slice(0, test.nesting), test.name].join(" > ");
    const skip = test.skip || test.todo;
    const cause = (isFile && errorOutput[test.file]) || messageOf(error && (error.cause || error));
    const status = skip ? "skipped" : error ? "failed" : "passed";
    record({ name, file: test.file, line: test.line, status, message: skip ? String(skip) : error && cause });
  });
}

/** Its output may be piped to a formatter, and then the log has no TAP. */
function copyTap(runner) {
  claim(runner);
  const file = openSync(outputFile("tap"), "a");
  const write = process.stdout.write;
  process.stdout.write = function copyingWrite(text, ...rest) {
    writeSync(file, text);
    return write.call(this, text, ...rest);
  };
}

/** Which lines of a script ran. A script that was compiled first has other offsets, so it is only known to be loaded. */
function linesOf(file, functions) {
  const text = readFileSync(file, "utf8");
  const ranges = functions.flatMap((it) => it.ranges);
  if (!ranges.some((it) => it.startOffset === 0 && it.endOffset === text.length)) return undefined;
  const ran = new Uint8Array(text.length);
  ranges.sort((a, b) => b.endOffset - b.startOffset - (a.endOffset - a.startOffset));
  for (const { startOffset, endOffset, count } of ranges) ran.fill(Math.min(count, 1), startOffset, endOffset);
  const lines = {};
  let offset = 0;
  text.split("\n").forEach((line, index) => {
    const words = [...line.replace(/\/\/.*|^\s*\/?\*.*/, "").matchAll(/\w+/g)];
    if (words.length > 0) lines[index + 1] = words.map((word) => ran[offset + word.index]).join("");
    offset += line.length + 1;
  });
  return lines;
}

/** The same from the counters that nyc has put into a script. */
function linesByNyc({ statementMap, s: counts, inputSourceMap }) {
  const lines = {};
  for (const [id, { start }] of Object.entries(inputSourceMap ? {} : statementMap))
    lines[start.line] = `${lines[start.line] || ""}${Math.min(counts[id], 1)}`;
  return lines;
}

function recordCoverage({ result = [] } = {}) {
  for (const { url, functions } of result) {
    const file = url.startsWith("file:") ? require("url").fileURLToPath(url) : url;
    if (!followed.includes(file) || !fs.existsSync(file)) continue;
    const byNyc = global.__coverage__?.[file];
    record({ loaded: file, lines: byNyc ? linesByNyc(byNyc) : linesOf(file, functions) });
  }
}

function followLines() {
  const session = new (require("inspector").Session)();
  session.connect();
  session.post("Profiler.enable");
  session.post("Profiler.startPreciseCoverage", { callCount: false, detailed: true });
  process.on("exit", () => session.post("Profiler.takePreciseCoverage", (_, coverage) => recordCoverage(coverage)));
}

/** c8 has had V8 write the counters of each process into a folder. */
function readCountersOfC8() {
  const counters = process.env.NODE_V8_COVERAGE;
  try {
    for (const name of fs.readdirSync(counters)) recordCoverage(JSON.parse(readFileSync(path.join(counters, name))));
  } catch (_) {
    // A probe then shows what the tests read.
  }
}

function observe() {
  const script = fs.existsSync(process.argv[1] || "") ? fs.realpathSync(process.argv[1]) : "";
  const runner = process.env.DOMESTIQUE_RUNNER;
  const isTool = /\/(npm|npx|pnpm|yarn|corepack|eslint|tsc|prettier|xo|c8|nyc)([-.][\w.-]*)?$/.test(script);
  const isJest = /\/(jest|jest-cli)\/bin\/jest\.js$|\/react-scripts\/scripts\/test\.js$/.test(script);
  const isVitest = /\/vitest\/vitest\.mjs$/.test(script);
  // V8 has one set of counters, which the project's own coverage may be using.
  const hasOwnCoverage =
    process.env.NODE_V8_COVERAGE || isJest || isVitest || /jest/.test(runner) || runner === "vitest";
  // `node --test` itself has no inspector, and runs no test.
  const isIdle = isTool || process.execArgv.includes("--test");
  if (followed.length > 0 && !isIdle && !hasOwnCoverage) followLines();
  if (followed.length > 0 && /\/c8\.js$/.test(script)) process.on("exit", readCountersOfC8);
  if (runner || isTool || !require("worker_threads").isMainThread) return;

  const mocha = /^(.*\/mocha)\/(bin\/_?mocha(\.c?js)?|lib\/cli\/cli\.c?js)$/.exec(script);
  if (isJest) observeJest();
  else if (isVitest) observeVitest();
  else if (mocha) observeMocha(mocha[1]);
  else if (/\/ava\/(entrypoints\/)?cli\.m?js$/.test(script)) {
    if (!hasArgument(/^(--tap|-t)$/)) addArguments("--tap");
    addArguments("--no-fail-fast");
    copyTap("ava");
  } else if (/\/tape\/bin\/tape$/.test(script)) copyTap("tape");
  else if (!process.env.NODE_TEST_CONTEXT) {
    if (process.execArgv.includes("--test")) claim("node:test");
    observeNodeTest();
  }
}

try {
  if (folder) observe();
} catch (_) {
  // The check then goes by its exit code.
}
