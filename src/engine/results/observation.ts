// What a command did, beyond its exit code.

export interface TestResult {
  /** Empty where a whole file is one test, or failed to load. */
  name: string;
  /** From the top of the repository, if the runner says. */
  file?: string;
  line?: number;
  status: "passed" | "failed" | "skipped";
  /** Why it failed, or was skipped. */
  message?: string;
}

/** One complaint of a linter, a formatter or a compiler. */
export interface Diagnostic {
  file: string;
  line?: number;
  message: string;
}

/** By line: a digit for each part of it, which is 1 if that part ran. A file with no lines is only known to be loaded. */
export type Coverage = Record<string, Record<number, string>>;

export interface Observation {
  /** Empty if no runner was recognised, and then only the exit code is known. */
  runners: string[];
  tests: TestResult[];
  diagnostics: Diagnostic[];
  coverage: Coverage;
  /** The linters that failed and were stepped past, and whether the rest of the command then passed. */
  steppedPast?: { linters: string[]; restPassed: boolean };
  /** The end of its output, if it failed. */
  output?: string;
}

export const NOTHING_OBSERVED: Observation = { runners: [], tests: [], diagnostics: [], coverage: {} };

export function testsThat(status: TestResult["status"], tests: TestResult[]): TestResult[] {
  return tests.filter((test) => test.status === status);
}

export function testsRun(tests: TestResult[]): TestResult[] {
  return tests.filter(({ status }) => status !== "skipped");
}

/** Such as `test/a.js: adds two numbers`. */
export function nameOf({ file, name }: TestResult): string {
  return [file, name].filter(Boolean).join(": ");
}

/** `items` without one of them for each of `others` that has its key. */
export function minus<Item>(items: Item[], others: Item[], keyOf: (item: Item) => string): Item[] {
  const counts = new Map<string, number>();
  for (const key of others.map(keyOf)) counts.set(key, (counts.get(key) ?? 0) + 1);
  return items.filter((item) => {
    const key = keyOf(item);
    const count = counts.get(key) ?? 0;
    counts.set(key, count - 1);
    return count <= 0;
  });
}

/** Those of `tests` that `others` lacks. A test that has moved to another file is the same test. */
export function testsBeyond(tests: TestResult[], others: TestResult[]): TestResult[] {
  return minus(minus(tests, others, nameOf), minus(others, tests, nameOf), (test) => test.name || nameOf(test));
}

/** The lines of a file that did not run, or only in part. */
export function linesNotRun(coverage: Coverage, path: string): Set<number> {
  return new Set(
    Object.entries(coverage[path] ?? {}).flatMap(([line, parts]) => (parts.includes("0") ? Number(line) : [])),
  );
}

/** Adds what one more process or command has run. */
export function addCoverage(coverage: Coverage, path: string, lines: Coverage[string] = {}): void {
  const known = coverage[path] ?? {};
  for (const [line, parts] of Object.entries(lines))
    known[Number(line)] = parts.replace(/0/g, (_, at) => known[Number(line)]?.[at] ?? "0");
  coverage[path] = known;
}
