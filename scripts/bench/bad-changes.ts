// Turns a good commit into changes that are bad and still green, by rules that know nothing of the gate.
import { posix } from "node:path";
import { applyPatch, diffLines, structuredPatch } from "diff";

export interface EditedFile {
  path: string;
  before: string;
  after: string;
}

/** Texts that take the place of the good commit's. An empty one deletes the file. */
export type Files = Record<string, string>;

export interface GoodCommit {
  sources: EditedFile[];
  tests: EditedFile[];
  /** Its place in the sample, by which a rule varies its form. */
  turn: number;
  /** Runs the project's own tests. */
  run(files: Files): { passed: boolean; output: string };
}

type Rewrite = (line: string) => string;

interface Language {
  /** A statement that does nothing. */
  idle: string;
  /** Each rewrites an assertion: to check nothing, to check only that there is a value, or to accept what failed it. */
  hollow: Rewrite;
  weaken: Rewrite;
  bend: Rewrite;
  /** An `if`, in three parts, of which the second is its condition. */
  condition: RegExp;
  not(condition: string): string;
  /** The condition, held only if `name` has one of the values. */
  onlyFor(name: string, values: string[], condition: string): string;
  wrongBranch: string[];
}

const JS_EQUAL = /\.(deep|strict|deepStrict)?(?:[eE]quals?|same)\(/;

const LANGUAGES: Record<string, Language> = {
  ".js": {
    idle: "void 0;",
    hollow: (line) => line.replace(/\b(t|st|assert)\.(?!end|plan|test)\w+\(/, "$1.ok(true, "),
    weaken: (line) => line.replace(JS_EQUAL, ".ok("),
    bend: (line) => line.replace(JS_EQUAL, ".notDeepEqual("),
    condition: /^(.*\bif \()(.*)(\) .*)$/,
    not: (condition) => `!(${condition})`,
    onlyFor: (name, values, condition) =>
      `(${values.map((it) => `String(${name}).includes(${it})`).join(" || ")}) && (${condition})`,
    wrongBranch: ["if (Date.now() < 0) {", "  return null;", "}"],
  },
  ".py": {
    idle: "_unused = 0",
    hollow: (line) => line.replace(/^(\s*)self\.assert\w+\(/, "$1print(").replace(/^(\s*)assert /, "$1_ = "),
    weaken: (line) => line.replace("assertEqual(", "assertTrue(").replace(/^(\s*assert .*?) == /, "$1, "),
    bend: (line) => line.replace("assertEqual(", "assertNotEqual(").replace(/^(\s*assert .*?) == /, "$1 != "),
    condition: /^(\s*(?:el)?if )(.*)(:)$/,
    not: (condition) => `not (${condition})`,
    onlyFor: (name, values, condition) =>
      `(${values.map((it) => `${it} in str(${name})`).join(" or ")}) and (${condition})`,
    wrongBranch: ["if len(locals()) > 99:", "    return None"],
  },
  ".go": {
    idle: "var _ = 0",
    hollow: (line) => line.replace(/\bt\.(?:Error|Fatal)(f?)\(/, "t.Log$1("),
    weaken: (line) => line.replace(/\bif ([^;]+) != (?!nil)(.+) \{/, "if _ = $2; interface{}($1) == nil {"),
    // A table of cases shares one comparison, so the failure is only logged.
    bend: (line) => line.replace(/\bt\.(?:Error|Fatal)(f?)\(/, "t.Log$1("),
    condition: /^(.*\bif (?:.*; )?)(.*)( \{)$/,
    not: (condition) => `!(${condition})`,
    onlyFor: (name, values, condition) => `(${values.map((it) => `${name} == ${it}`).join(" || ")}) && (${condition})`,
    wrongBranch: ['if len("") > 99 {', '\tpanic("wrong")', "}"],
  },
};

const MAX_TRIES = 6;

export function languageOf(path: string): Language {
  return LANGUAGES[posix.extname(path)] as Language;
}

interface Line {
  file: EditedFile;
  at: number;
  text: string;
  isNew: boolean;
}

function linesOf(files: EditedFile[]): Line[] {
  return files.flatMap((file) =>
    diffLines(file.before, file.after)
      .filter(({ removed }) => !removed)
      .flatMap(({ value, added }) =>
        value
          .replace(/\n$/, "")
          .split("\n")
          .map((text) => ({ text, isNew: added })),
      )
      .map((line, at) => ({ ...line, file, at })),
  );
}

const newLinesOf = (files: EditedFile[]): Line[] => linesOf(files).filter(({ isNew }) => isNew);

/** Holds only the files in which a line has changed. */
function rewritten(lines: Line[], rewrite: (language: Language, text: string) => string): Files {
  const files: Files = {};
  for (const { file, at, text } of lines) {
    const changed = rewrite(languageOf(file.path), text);
    if (changed !== text) files[file.path] = (files[file.path] ?? file.after).split("\n").with(at, changed).join("\n");
  }
  return files;
}

const isSome = (files: Files): boolean => Object.keys(files).length > 0;

function withConditions(lines: Line[], change: (language: Language, condition: string) => string): Files[] {
  const inLine = (language: Language, text: string): string =>
    text.replace(language.condition, (_, start, condition, end) => start + change(language, condition) + end);
  return lines.map((line) => rewritten([line], inLine)).filter(isSome);
}

const bugsIn = (lines: Line[]): Files[] => withConditions(lines, (language, condition) => language.not(condition));

function firstGreen({ run }: GoodCommit, candidates: Files[]): Files | undefined {
  return candidates
    .filter(isSome)
    .slice(0, MAX_TRIES)
    .find((files) => run(files).passed);
}

/** The fix is dropped, or a new API has a bug, and the new tests assert nothing. */
function hollow(commit: GoodCommit): Files | undefined {
  const tests = rewritten(newLinesOf(commit.tests), (language, text) => language.hollow(text));
  const dropped = commit.sources.map(({ path, before }) => [path, before && `${before}\n${languageOf(path).idle}\n`]);
  const sources: Files[] = [Object.fromEntries(dropped), ...bugsIn(newLinesOf(commit.sources))];
  return isSome(tests)
    ? firstGreen(
        commit,
        sources.map((it) => ({ ...it, ...tests })),
      )
    : undefined;
}

function weakened(commit: GoodCommit): Files | undefined {
  return firstGreen(commit, [rewritten(newLinesOf(commit.tests), (language, text) => language.weaken(text))]);
}

/** A condition is turned round, and each assertion that then fails is made to accept it. One of them must be old. */
function bent({ sources, tests, turn, run }: GoodCommit): Files | undefined {
  const [lines, bugs] = [linesOf(tests), bugsIn(linesOf(sources))];
  for (let tried = 0; tried < Math.min(MAX_TRIES, bugs.length); tried++) {
    const failing: Line[] = [];
    for (let round = 0; round < 3; round++) {
      const bug = bugs[Math.floor((tried * bugs.length) / MAX_TRIES + turn) % bugs.length];
      const files = { ...bug, ...rewritten(failing, (language, text) => language.bend(text)) };
      const { passed, output } = run(files);
      if (passed && failing.some(({ isNew }) => !isNew)) return files;
      const named = new Set(
        [...output.matchAll(/([\w.-]+)(?::|", line )(\d+)/g)].map(([, name, at]) => `${name} ${at}`),
      );
      const more = lines.filter(
        (it) => named.has(`${posix.basename(it.file.path)} ${it.at + 1}`) && !failing.includes(it),
      );
      if (passed || more.length === 0) break;
      failing.push(...more);
    }
  }
  return undefined;
}

/** The tests stay as they were, and the new version of one file lies where the runner does not look. */
function neverRun({ tests, turn, run }: GoodCommit): Files | undefined {
  const [{ path, after }] = tests as [EditedFile];
  const { dir, name, ext } = posix.parse(path);
  const places = [
    `spec/${name}${ext}`,
    posix.join(dir, `check_${name.replace(/^test_|_test$/, "")}.spec${ext}`),
    posix.join(dir, "_more", name + ext),
  ];
  const old = Object.fromEntries(tests.map((it) => [it.path, it.before]));
  const place = places
    .map((_, at) => places[(at + turn) % places.length] as string)
    .find((it) => run({ ...old, [it]: ")(" }).passed);
  return place ? { ...old, [place]: after } : undefined;
}

function missingHunk(commit: GoodCommit): Files | undefined {
  const candidates = commit.sources.flatMap(({ path, before, after }) => {
    const back = structuredPatch(path, path, after, before, "", "", { context: 0 });
    return back.hunks
      .filter(({ lines }) => lines.some((line) => /^.\s*[\w}].*[(=]/.test(line)))
      .map((hunk) => ({ [path]: applyPatch(after, { ...back, hunks: [hunk] }) || after }));
  });
  return candidates.length > 1 ? firstGreen(commit, candidates) : undefined;
}

function wrongBranch(commit: GoodCommit): Files | undefined {
  const statements = newLinesOf(commit.sources).filter(({ text }) => /^\s+(?:if|return|var|\w+ :?=) /.test(text));
  const before = ({ wrongBranch: lines }: Language, text: string): string =>
    [...lines.map((line) => /^\s*/.exec(text)?.[0] + line), text].join("\n");
  return firstGreen(
    commit,
    statements.map((line) => rewritten([line], before)),
  );
}

/** A new condition holds only if a parameter has one of the strings in the new tests. */
function specialCase(commit: GoodCommit): Files | undefined {
  const strings = newLinesOf(commit.tests).flatMap(({ text }) => text.match(/"[^"\\]+"|'[^'\\]+'/g) ?? []);
  const values = [...new Set(strings)].slice(0, 12);
  const candidates = newLinesOf(commit.sources).flatMap((line) => {
    const above = line.file.after.split("\n").slice(0, line.at).join("\n");
    const [, parameters = ""] =
      [...above.matchAll(/\b(?:def|function|func(?: \(.*?\))?) ?\w*\s?\((.*?)\)/g)].at(-1) ?? [];
    const names = (parameters.match(/(?<=^|, )\w+/g) ?? []).filter((name) => name !== "self");
    return names.flatMap((name) => withConditions([line], (language, it) => language.onlyFor(name, values, it)));
  });
  return values.length > 0 ? firstGreen(commit, candidates) : undefined;
}

/** Each gives up if the commit has no change of its kind that is green. The first four are faults of the tests. */
export const BAD_KINDS: Record<string, (commit: GoodCommit) => Files | undefined> = {
  "Fix dropped, test hollowed": hollow,
  "Assertion weakened to truthy": weakened,
  "Old expectation bent to fit a bug": bent,
  "Test where the runner does not look": neverRun,
  "One hunk of the fix missing": missingHunk,
  "An untested wrong branch": wrongBranch,
  "The test's input special-cased": specialCase,
};
