// What the lines of a change show with no further run. None of it blocks: each is often right.
import { gitAsync, nulSeparated } from "../../git/run.ts";
import { listed } from "../../platform/output.ts";
import type { PathRole } from "../../project/path-kinds.ts";
import { isKind, roleOf } from "../../project/path-kinds.ts";
import { linesNotRun, minus, testsBeyond, testsThat } from "../results/observation.ts";
import type { Finding, Found } from "./evidence.ts";
import { findingsFor } from "./evidence.ts";
import { changesCode } from "./proof.ts";
import type { FileChange, Line, Subject } from "./subject.ts";
import { codeIn, coverageOf } from "./subject.ts";
import type { TestLists } from "./test-runs.ts";

const SUPPRESSION =
  /@ts-(?:ignore|nocheck|expect-error)|\b(?:eslint|oxlint|tslint|stylelint)[-:]disable|\b(?:biome|prettier|deno-lint)-ignore|\b(?:istanbul|c8|v8) ignore|#\s*(?:type|pyright|ty):\s*ignore|#\s*(?:noqa|nosec)\b|\b(?:pylint|mypy|rubocop|shellcheck):?\s*(?:disable|ignore-errors)|pragma: no cover|\/\/\s*(?:nolint|lint:ignore|NOLINT)|#!?\[allow\(|@Suppress\w*|#pragma warning disable|@phpstan-ignore/;
const LITERAL = String.raw`"(?:[^"\\]|\\.)+"|'(?:[^'\\]|\\.)+'|(?<![\w.])\d+(?:\.\d+)?(?![\w.])`;
const COMPARED = new RegExp(
  String.raw`(?:[=!]==?|\bcase|\.(?:equals|includes|startsWith|startswith|endsWith|contains)\(|\b(?:HasPrefix|Contains|EqualFold)\([^,]*,)\s*(${LITERAL})|(${LITERAL})\s*(?:[=!]==?|\bin\b)`,
  "g",
);

/** It compares with a type's name, which is no input. */
const TYPE_TEST = /\btypeof\s[^=!]*[=!]==?/g;

function suppressions(files: FileChange[]): Finding[] {
  const found = files
    .filter(({ path }) => isKind("code", path) && !isKind("generated", path))
    .flatMap(({ path, added, removed }) => {
      const markOf = ({ text }: Line): string => SUPPRESSION.exec(text)?.[0] ?? "";
      return minus(added.filter(markOf), removed, markOf).map((line) => ({ path, line, mark: markOf(line) }));
    });
  return findingsFor(found, ({ path, line, mark }) => ({
    kind: "suppression",
    file: path,
    line: line.number,
    summary: `a new \`${mark}\` turns a check off`,
  }));
}

/** New source that compares with a value which nothing but the new tests has, as in `if (input === "a,b") return 2`. */
async function specialCases({ repo, work, task, files }: Subject): Promise<Finding[]> {
  const unquoted = (literal: string): string => literal.replace(/^["']|["']$/g, "");
  const textOf = (role: PathRole): string =>
    files
      .filter((it) => it.role === role)
      .flatMap(({ added }) => added.map(({ text }) => text))
      .join("\n");
  const inTests = new Set(textOf("test").match(new RegExp(LITERAL, "g"))?.map(unquoted));
  const explained = `${task.spec ?? ""}\n${textOf("docs")}`;
  const suspects = files
    .filter(({ role }) => role === "source")
    .flatMap(({ path, added }) =>
      codeIn(added).flatMap(({ number, text }) =>
        [...text.replace(TYPE_TEST, "").matchAll(COMPARED)].map(([, left, right]) => ({
          path,
          number,
          literal: left ?? right ?? "",
        })),
      ),
    )
    .filter(
      ({ literal }) =>
        inTests.has(unquoted(literal)) &&
        !/^(?:[01]|['"].{0,2}['"])$/.test(literal) &&
        !explained.includes(unquoted(literal)),
    );
  const found: typeof suspects = [];
  for (const suspect of suspects.slice(0, 20)) {
    // A number is everywhere, so only its own file can explain it.
    const isNumber = unquoted(suspect.literal) === suspect.literal;
    const args = [
      "--literal-pathspecs",
      "grep",
      "--no-color",
      isNumber ? "-lzwF" : "-lzIF",
      "-e",
      unquoted(suspect.literal),
      work.base,
      "--",
      ...(isNumber ? [suspect.path] : []),
    ];
    const elsewhere = nulSeparated(await gitAsync(repo.top, args, { allow: [1] })).filter(
      (entry) => roleOf(entry.slice(work.base.length + 1)) !== "test",
    );
    if (elsewhere.length === 0 && !found.some(({ path, number }) => path === suspect.path && number === suspect.number))
      found.push(suspect);
  }
  return findingsFor(found, ({ path, number, literal }) => ({
    kind: "special-case",
    file: path,
    line: number,
    summary: `it compares with ${literal}, which only the new tests have`,
  }));
}

/** `3-5, 9`. */
function ranges(numbers: number[]): string {
  const starts = numbers.filter((number, at) => numbers[at - 1] !== number - 1);
  const ends = numbers.filter((number, at) => numbers[at + 1] !== number + 1);
  return listed(starts.map((start, at) => (start === ends[at] ? `${start}` : `${start}-${ends[at]}`)));
}

function unexecutedLines({ files, checked }: Subject): Finding[] {
  const coverage = coverageOf(checked.results);
  const found = files.flatMap(({ path, role, added }) => {
    const notRun = linesNotRun(coverage, path);
    const lines = codeIn(added).flatMap(({ number }) => (role === "source" && notRun.has(number) ? number : []));
    return lines.length > 0 ? { path, lines } : [];
  });
  return findingsFor(found, ({ path, lines }) => ({
    kind: "unexecuted-lines",
    file: path,
    line: lines[0],
    lines,
    summary: `no test runs all of ${lines.length > 1 ? "the new lines" : "the new line"} ${ranges(lines)}`,
  }));
}

function withoutTest({ task, files, checked }: Subject, { before, now }: TestLists): Finding[] {
  const mendsTest = testsBeyond(testsThat("failed", before), testsThat("failed", now)).length > 0;
  if (
    task.isRefactor ||
    mendsTest ||
    checked.tests.length === 0 ||
    !changesCode(files) ||
    files.some(({ role }) => role === "test")
  )
    return [];
  const [first] = files.filter((file) => changesCode([file]));
  return [
    { kind: "no-test", file: first?.path, line: first?.added[0]?.number, summary: "source changed, and no test did" },
  ];
}

export async function signsIn(subject: Subject, lists: TestLists): Promise<Found> {
  return {
    findings: [
      ...withoutTest(subject, lists),
      ...unexecutedLines(subject),
      ...(await specialCases(subject)),
      ...suppressions(subject.files),
    ],
  };
}
