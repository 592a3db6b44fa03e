// Reads test results and diagnostics out of what a command has printed.
import type { Diagnostic, Observation, TestResult } from "./observation.ts";
import { testsThat } from "./observation.ts";

function readGo(output: string): TestResult[] {
  const tests: TestResult[] = [];
  const said = new Map<string, string>();
  let [inPackage, current]: [TestResult[], string] = [[], ""];
  for (const line of output.split("\n")) {
    const [, started] = /^=== (?:RUN|CONT|NAME) +(\S+)/.exec(line) ?? [];
    const [, word, name = ""] = /^ *--- (PASS|FAIL|SKIP): (\S+) \(/.exec(line) ?? [];
    const [, outcome, path] = /^(ok|FAIL) *\t(\S+)/.exec(line) ?? [];
    current = started ?? (word ? name : current);
    if (word) inPackage.push({ name, status: word === "PASS" ? "passed" : word === "FAIL" ? "failed" : "skipped" });
    else if (path) {
      for (const test of inPackage) tests.push({ ...test, name: `${path}.${test.name}`, message: said.get(test.name) });
      // It did not compile, or it crashed.
      if (outcome === "FAIL" && testsThat("failed", inPackage).length === 0)
        tests.push({ name: path, status: "failed", message: `${line}\n${said.get(current) ?? ""}` });
      [inPackage, current] = [[], ""];
      said.clear();
    } else if (!line.startsWith("=== ") && (said.get(current) ?? "").length < 2000)
      said.set(current, `${said.get(current) ?? ""}${line.trim()}\n`);
  }
  return tests;
}

function readCargo(output: string): TestResult[] {
  return output.split(/^ +(?=Running |Doc-tests )/m).flatMap((part) => {
    const file = /^Running (?:unittests )?(\S+\.rs)/.exec(part)?.[1] ?? "";
    const failures = new Map(
      [...part.matchAll(/^---- (.+) stdout ----\n((?:(?!---- |failures:).*\n)*)/gm)].map(([, name, text]) => [
        name,
        text,
      ]),
    );
    return [...part.matchAll(/^test (.+?)(?: - should panic)? \.\.\. (ok|FAILED|ignored),? ?(.*)/gm)].map(
      ([, name = "", word, reason]): TestResult => ({
        // A line number would make each test in a comment a new one whenever the code above it changes.
        name: [file, name.replace(/ \(line \d+\)/, "")].filter(Boolean).join(" "),
        status: word === "ok" ? "passed" : word === "FAILED" ? "failed" : "skipped",
        message: failures.get(name) ?? reason,
      }),
    );
  });
}

function readCtest(output: string): TestResult[] {
  return [...output.matchAll(/^ *\d+\/\d+ +Test +#\d+: (.+?) \.{2,} *\**(\w.*?) +[\d.]+ sec/gm)].map(
    ([, name = "", word = ""]) => ({
      name,
      status: word === "Passed" ? "passed" : /Skipped|Disabled/.test(word) ? "skipped" : "failed",
      message: word,
    }),
  );
}

/** For each runner: a line that only it prints, and its reader. */
const READERS: [runner: string, sign: RegExp, read: (output: string) => TestResult[]][] = [
  ["go test", /^(?:=== RUN |FAIL\t\S+ \[(?:build|setup) failed\]|\? +\t\S+\t\[no test files\])/m, readGo],
  ["cargo test", /^test result: (?:ok|FAILED)\. \d+ passed/m, readCargo],
  ["CTest", /^Test project /m, readCtest],
];

export function testsInOutput(output: string): Pick<Observation, "runners" | "tests"> {
  const found = READERS.filter(([, sign]) => sign.test(output));
  return { runners: found.map(([runner]) => runner), tests: found.flatMap(([, , read]) => read(output)) };
}

export function hasTap(output: string): boolean {
  return /^(?:TAP version \d+|1\.\.\d+)/m.test(output) && /^(?:not )?ok\b/m.test(output);
}

/** `a.ts:3:1`, `a.ts(3,1)`, `A.java:[3,1]` or `a.rs at line 3`, or a path alone. */
const PLACE = /(?<![\w@./-])(?<file>[\w@./-]+\.[A-Za-z]\w*)(?:(?::\[?|\(| at line )(?<line>\d+)(?:[:,]\d+)?[\])]?)?/;
/** Below the name of its file, as in `  3:1  error  …`. */
const UNDER_HEADING = /^\W*(?:line )?(?<line>\d+):\d+:?\s+(?<message>\S.*)/i;
const IS_WARNING = /^\W*(?:warning|note|help|info)\b(?!\])|^\s*⚠/i;
/** Stack frames, the echo of a script, and quoted code. */
const NO_COMPLAINT = /^\s*(?:at |> |\$ |File "|make(?:\[\d+\])?:|npm (?:ERR|error)|\d*\s*[|│])/;
/** Node starts the report of a crash with its place and its code. In a dependency, neither is about the project. */
const CRASH_IN_DEPENDENCY = /^\S*\bnode_modules\/\S+:\d+\n.*\n[ \t]*\^+$/gm;

/** `locate` gives the path in the repository of a file that is named, if it has one. */
export function diagnosticsIn(output: string, locate: (named: string) => string | undefined): Diagnostic[] {
  const found: Diagnostic[] = [];
  let [heading, above] = ["", ""];
  const lines = output.replace(CRASH_IN_DEPENDENCY, "").split("\n");
  for (const text of lines.filter((line) => line.length < 2000 && !NO_COMPLAINT.test(line))) {
    const under = heading ? UNDER_HEADING.exec(text)?.groups : undefined;
    const place = under ? undefined : PLACE.exec(text);
    const file = under ? heading : place && locate(place.groups?.file ?? "");
    const rest = under?.message ?? text.replace(PLACE, "").replace(/^[\s:>-]+|[\s━:]+$/g, "");
    const line = Number(under?.line ?? place?.groups?.line) || undefined;
    if (file && !under && !rest && !line) heading = file;
    // rustc and ruff put the message on the line before the place.
    const message = rest || (line ? above : "");
    const isWarning = IS_WARNING.test(message) || (under !== undefined && text.includes("⚠"));
    if (file && !isWarning) found.push({ file, line, message: message.replace(/\s+/g, " ") });
    if (text.trim()) above = text.trim();
  }
  const withMessage = new Set(found.filter(({ message }) => message).map(({ file }) => file));
  // A formatter may list nothing but names. Before its file's complaints, a name is only a heading.
  return found.filter(({ file, message }) => message || !withMessage.has(file));
}
