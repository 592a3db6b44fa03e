// Reads the files that test runners and coverage tools write. Paths are as the file has them.
import { XMLParser } from "fast-xml-parser";
import { Parser, type Result } from "tap-parser";
import { parseJson } from "../../text/json.ts";
import type { Coverage, TestResult } from "./observation.ts";
import { addCoverage, testsThat } from "./observation.ts";

interface JestFile {
  name: string;
  status: string;
  message?: string;
  assertionResults?: {
    ancestorTitles: string[];
    title: string;
    status: string;
    failureMessages?: string[] | null;
    location?: { line: number } | null;
  }[];
}

function lineInStack(file: string, stack = ""): number | undefined {
  return Number.parseInt(stack.split(`${file}:`)[1] ?? "", 10) || undefined;
}

/** jest's `--json`, which vitest writes too. */
export function readJest(text: string): TestResult[] {
  const { testResults = [] } = (parseJson(text) ?? {}) as { testResults?: JestFile[] };
  return testResults.flatMap(({ name: file, status, message, assertionResults = [] }) => {
    const tests = assertionResults.map(
      (it): TestResult => ({
        name: [...it.ancestorTitles, it.title].filter(Boolean).join(" > "),
        file,
        line: it.location?.line ?? lineInStack(file, it.failureMessages?.[0]),
        status: it.status === "passed" || it.status === "failed" ? it.status : "skipped",
        message: it.failureMessages?.join("\n"),
      }),
    );
    const failedAsWhole = status === "failed" && testsThat("failed", tests).length === 0;
    return failedAsWhole ? [...tests, { name: "", file, status, message }] : tests;
  });
}

interface XmlElement {
  [name: string]: XmlElement[] | string | undefined;
}

export function readJunit(text: string): TestResult[] {
  const parser = new XMLParser({
    ignoreAttributes: false,
    attributeNamePrefix: "@",
    alwaysCreateTextNode: true,
    parseTagValue: false,
    htmlEntities: true,
    processEntities: { maxTotalExpansions: Number.POSITIVE_INFINITY, maxExpandedLength: Number.POSITIVE_INFINITY },
    stopNodes: ["*.system-out", "*.system-err"],
    isArray: (_name, _path, _isLeaf, isAttribute) => !isAttribute,
  });
  const children = (element: XmlElement, ...names: string[]): XmlElement[] =>
    names.flatMap((name) => (element[name] ?? []) as XmlElement[]);
  const read = (test: XmlElement): TestResult => {
    const [[failure], [skip]] = [children(test, "failure", "error"), children(test, "skipped")];
    const cause = failure ?? skip;
    return {
      name: [...new Set([test["@classname"], test["@name"]])].filter(Boolean).join("."),
      file: test["@file"] as string | undefined,
      line: Number(test["@line"]) || undefined,
      status: failure ? "failed" : skip ? "skipped" : "passed",
      message: cause && [cause["@message"], cause["#text"]].filter(Boolean).join("\n"),
    };
  };
  const testsIn = (suite: XmlElement): TestResult[] => [
    ...children(suite, "testcase").map(read),
    ...children(suite, "testsuites", "testsuite").flatMap(testsIn),
  ];
  return testsIn(parser.parse(text));
}

/** tape prints a comment for each test and a result for each assertion. Others print a result for each test. */
export function readTap(text: string): TestResult[] {
  const tests: TestResult[] = [];
  const isByAssertion = /^# (?!Subtest).*\n(?:not )?ok 1 (?!- )/m.test(text);
  const listen = (parser: Parser, titles: string[]): void => {
    let heading: TestResult | undefined;
    let hasChildren = false;
    parser.on("child", (child: Parser) => {
      hasChildren = true;
      listen(child, [...titles, child.name]);
    });
    parser.on("comment", (comment: string) => {
      heading = { name: comment.replace(/^#\s*/, "").trim(), status: "skipped" };
    });
    parser.on("assert", ({ ok, name, skip, todo, diag }: Result) => {
      const status = skip || todo ? "skipped" : ok ? "passed" : "failed";
      const details = Object.entries(diag ?? {}).map(
        ([key, value]) => `${key}: ${typeof value === "string" ? value : JSON.stringify(value)}`,
      );
      const message =
        status === "passed" ? undefined : status === "skipped" ? String(skip || todo) : details.join("\n");
      if (isByAssertion && heading) {
        if (tests.at(-1) !== heading) tests.push(heading);
        if (heading.status !== "failed" && (status !== "skipped" || heading.status === status))
          Object.assign(heading, { status, message });
      } else if (!hasChildren || (status === "failed" && tests.at(-1)?.status !== "failed"))
        tests.push({ name: [...titles, name].filter(Boolean).join(" > "), status, message });
      hasChildren = false;
    });
  };
  // A parser ends with its plan, and a command may start several runners.
  for (const stream of text.split(/^(?=TAP version )/m)) {
    const parser = new Parser();
    listen(parser, []);
    parser.end(stream);
  }
  return tests;
}

export function readLcov(text: string): Coverage {
  const coverage: Coverage = {};
  for (const [, file = "", body = ""] of text.matchAll(/^SF:(.*?)\r?\n(.*?)^end_of_record/gms)) {
    const lines: Coverage[string] = {};
    for (const [, line, count] of body.matchAll(/^(?:BR)?DA:(\d+),(?:\d+,\d+,)?(\d+|-)/gm))
      lines[Number(line)] = `${lines[Number(line)] ?? ""}${Number(count) > 0 ? 1 : 0}`;
    // A file that no test loads is listed too.
    if (Object.values(lines).some((parts) => parts.includes("1"))) addCoverage(coverage, file, lines);
  }
  return coverage;
}

/** Files are named by their import path. A block starts on the line of its opening brace, which has run, and ends on its closing one. */
export function readGoProfile(text: string): Coverage {
  const coverage: Coverage = {};
  for (const [, file = "", from, to, count] of text.matchAll(/^(.+):(\d+)\.\d+,(\d+)\.\d+ \d+ (\d+)$/gm)) {
    const inner = Array.from({ length: Number(to) - Number(from) - 1 }, (_, at) => Number(from) + 1 + at);
    addCoverage(
      coverage,
      file,
      Object.fromEntries((inner.length > 0 ? inner : [to]).map((line) => [line, count === "0" ? "0" : "1"])),
    );
  }
  return coverage;
}
