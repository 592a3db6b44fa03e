// Breaks the changed lines in small ways, one at a time, to see whether any test minds.
import { counted } from "../../platform/output.ts";
import type { Bytes } from "../../text/bytes.ts";
import { encode } from "../../text/bytes.ts";
import type { TestResult } from "../results/observation.ts";
import { nameOf } from "../results/observation.ts";
import { shortTitle } from "../text.ts";
import type { Finding, Found } from "./evidence.ts";
import { isBuildError } from "./proof.ts";
import type { Experiment, Line, Subject } from "./subject.ts";
import { codeIn, coverageOf, experiment, withTexts } from "./subject.ts";

interface Mutant {
  path: string;
  line: number;
  /** The whole line, and the part that differs. */
  text: string;
  from: string;
  to: string;
}

const MAX_MUTANTS = 8;
const DEFAULT_SECONDS = 30;
const ASKED_SECONDS = 600;

const swap =
  (pairs: Record<string, string>) =>
  (found: string): string =>
    pairs[found] ?? found;

/** Each keeps the line well formed and well typed, in most languages. The first tell the most. */
const OPERATORS: [pattern: RegExp, replace: (found: string) => string][] = [
  [
    /(?<= )(?:===|!==|==|!=|is not|is|not in)(?= )/g,
    swap({ "===": "!==", "!==": "===", "==": "!=", "!=": "==", is: "is not", "is not": "is", "not in": "in" }),
  ],
  [
    /(?<= )[-+*/%]=?(?= )/g,
    (found) => swap({ "+": "-", "-": "+", "*": "+", "/": "*", "%": "*" })(found[0] as string) + found.slice(1),
  ],
  [/(?<= )(?:&&|\|\||and|or)(?= )/g, swap({ "&&": "||", "||": "&&", and: "or", or: "and" })],
  [/\b(?:true|false|True|False)\b/g, swap({ true: "false", false: "true", True: "False", False: "True" })],
  [/(?<= )[<>]=?(?= )/g, swap({ "<": ">=", "<=": ">", ">": "<=", ">=": "<" })],
  [/(?<=\bif \(?)(?:!(?=[\w(])|not )/g, () => ""],
  [/(?<=\bif \()[\w.]+(?=\))|(?<=\bif )[\w.]+(?= \{)/g, (found) => `!${found}`],
  [/(?<=\b(?:el)?if )[\w.]+(?=:)/g, (found) => `not ${found}`],
  [/(?<![\w.])\d+(?![\w.])/g, (found) => String(Number(found) + 1)],
  [/(?<=(?:return|[=:+]) )["'`](?=.)/g, (found) => `${found}mutant`],
  [
    /\b(?:min|max|floor|ceil|toUpperCase|toLowerCase|upper|lower|ToUpper|ToLower|some|every)(?=\()/g,
    swap({
      min: "max",
      max: "min",
      floor: "ceil",
      ceil: "floor",
      toUpperCase: "toLowerCase",
      toLowerCase: "toUpperCase",
      upper: "lower",
      lower: "upper",
      ToUpper: "ToLower",
      ToLower: "ToUpper",
      some: "every",
      every: "some",
    }),
  ],
];
/** For a line that none of those fits. These languages let any function return any value. */
const RETURNED = /(?<=\breturn |=> )(?![{(]\s*$)[^;{}]*[\w)\]"'`](?=;?\s*}?\s*$)/g;

/** A call, or an assignment to a field, that is a whole statement of a function. */
const STATEMENT = /(?<=^\s+)(?:\w+\.[\w.]+\(.*\)|\w+(?:\.[\w.]+|\[.+\]) = .*[\w)\]}"'`])(?=;?\s*$)/g;

/** The line with the insides of its strings, and its comment, blanked out. */
function codeOnly(text: string): string {
  return text.replace(/(["'`])(?:\\.|(?!\1).)*\1|(?:\/\/|(?<=^|\s)#).*/g, (found, quote) =>
    quote ? `${quote}${"_".repeat(found.length - 2)}${quote}` : " ".repeat(found.length),
  );
}

function mutantsOfLine(path: string, { number, text }: Line): Mutant[] {
  const code = codeOnly(text);
  if (/^\s*(?:import|from|package|use|@|"""|throw |raise )|\brequire\(/.test(code)) return [];
  const isDynamic = /\.(?:[cm]?jsx?|py|rb)$/.test(path);
  const isBalanced = (found: string): boolean => found.split(/[([]/).length === found.split(/[)\]]/).length;
  const whole = (to: string) => (found: string) => (isBalanced(found) ? to : found);
  const operators: typeof OPERATORS = [...OPERATORS, [STATEMENT, whole(path.endsWith(".py") ? "pass" : "")]];
  if (isDynamic) operators.push([RETURNED, whole('"mutant"')]);
  return operators.flatMap(([pattern, replace]) =>
    [...code.matchAll(pattern)].slice(0, 1).flatMap(({ 0: found, index }) => {
      const [from, to] = [text.slice(index, index + found.length), replace(found)];
      return to === found
        ? []
        : { path, line: number, from, to, text: text.slice(0, index) + to + text.slice(index + found.length) };
    }),
  );
}

/** One for each line before a second for any, and spread over the whole change. A line that never runs is known already. */
function chooseMutants({ files, checked }: Subject, unchecked: Set<string | undefined>): Mutant[] {
  const coverage = coverageOf(checked.results);
  const byLine = files
    .filter(({ role, path }) => role === "source" && !unchecked.has(path))
    .flatMap(({ path, added }) => {
      const lines = coverage[path] ?? {};
      const isText = ({ number }: Line): boolean =>
        path.endsWith(".py") && Object.keys(lines).length > 0 && !(number in lines);
      return codeIn(added)
        .filter((line) => !/^0+$/.test(lines[line.number] ?? "") && !isText(line))
        .map((line) => mutantsOfLine(path, line));
    })
    .filter((mutants) => mutants.length > 0);
  const step = Math.max(1, byLine.length / MAX_MUTANTS);
  const spread = byLine.filter((_, at) => Math.floor(at / step) !== Math.floor((at - 1) / step));
  return OPERATORS.flatMap((_, round) => spread.flatMap((mutants) => mutants[round] ?? [])).slice(0, MAX_MUTANTS);
}

function survivor({ path, line, from, to }: Mutant, tests: string): Finding {
  const summary = `${tests} still pass with \`${shortTitle(from)}\` ${to ? `changed to \`${to}\`` : "taken out"}`;
  return { kind: "surviving-mutant", file: path, line, summary };
}

/**
 * Code that we break on purpose may do anything, so it runs in the sandbox. `unproved` are the new tests that nothing
 * has shown to mean anything yet, and a mutant that only old tests catch does not show it either.
 */
export async function tryMutants(
  subject: Subject,
  unchecked: Set<string | undefined>,
  unproved: TestResult[],
): Promise<Found> {
  const { repo, commit, checked, mutate, place } = subject;
  const skipped = (why: string): Found => ({ findings: [], notes: [`No mutant was tried: ${why}.`] });
  const mutants = chooseMutants(subject, unchecked);
  if (mutants.length === 0 || checked.tests.length === 0) return { findings: [] };
  if (subject.testbed.isInPlace) return skipped("the checks run only in place");
  const testbed = (await subject.testbed.confined()) ?? (mutate ? subject.testbed : undefined);
  if (!testbed) return skipped("no sandbox can start here. --mutate tries them without one");

  const endsAt = Date.now() + (mutate ? ASKED_SECONDS : DEFAULT_SECONDS) * 1000;
  const secondsLeft = (): number => (endsAt - Date.now()) / 1000;
  const usual = checked.results.filter(({ command }) => checked.tests.includes(command));
  const seconds = usual.reduce((sum, result) => sum + (result.seconds ?? 0), 0);
  if (seconds > secondsLeft()) return skipped(`the tests take more than ${Math.round(secondsLeft())} s`);
  const run = (tree: string, logName: string, timeoutSec: number): Promise<Experiment> =>
    experiment({ testbed, place }, { commit: tree, tests: checked.tests, logName, timeoutSec }, usual);
  if (testbed !== subject.testbed && (await run(commit, "in-sandbox", secondsLeft())).isWorse)
    return skipped("the tests do not pass in the sandbox");

  const findings: Finding[] = [];
  const caught: [Mutant, by: TestResult[]][] = [];
  for (const [index, mutant] of mutants.entries()) {
    const { path, line, text } = mutant;
    if (secondsLeft() < seconds) break;
    subject.onStep?.(`mutant ${index + 1} of ${mutants.length}`);
    const mutated = (old: Bytes): Bytes =>
      old
        .split("\n")
        .with(line - 1, encode(text))
        .join("\n");
    // A mutant may loop for ever, which a test would notice in the end.
    const patience = 3 * seconds + 5;
    const limit = Math.min(patience, secondsLeft());
    const outcome = await run(await withTexts(repo, commit, [path], mutated), `mutant-${index + 1}`, limit);
    const ranOutOfTime = limit < patience && outcome.results.some(({ exitCode }) => exitCode === null);
    if (!outcome.isWorse) findings.push(survivor(mutant, "the tests"));
    else if (!ranOutOfTime && !isBuildError(outcome)) caught.push([mutant, outcome.failed]);
  }
  const tried = counted(caught.length + findings.length, "mutant");
  const names = new Set(unproved.map(nameOf));
  const areAllByOld = caught.every(([, by]) => by.length > 0 && !by.some((test) => names.has(nameOf(test))));
  if (caught[0] && names.size > 0 && areAllByOld) findings.push(survivor(caught[0][0], "the new tests"));
  return { findings, notes: [`The tests caught ${caught.length} of ${tried} of the changed lines.`] };
}
