// Of all the commands that the stacks offer, chooses those to run, so that nothing runs twice and nothing is lost.
import { findProgram } from "../../platform/programs.ts";
import type { PackageStack } from "./packages.ts";
import { NEEDS_NETWORK, NEVER_ENDS, type Step, type Trace, trace } from "./scripts.ts";
import type { Purpose } from "./stack.ts";
import { STACKS } from "./table.ts";

/** A command that a stack offers. It is run in that stack's folder. */
export interface Offer extends Trace {
  stack: PackageStack;
  purpose: Purpose;
  command: string;
  /** The offers that were left out because this one runs them. */
  replaces: Offer[];
}

export function offers(stacks: PackageStack[], purpose: Purpose): Offer[] {
  return stacks.flatMap((stack) => {
    const command = stack[purpose];
    return command ? [{ stack, purpose, command, replaces: [], ...trace(stack.files, command) }] : [];
  });
}

function runsTestsOf({ ecosystem, files }: PackageStack, { folder, text }: Step): boolean {
  return folder === files.path && Boolean(ecosystem && STACKS[ecosystem].testedBy?.test(text));
}

/** Whether one of the steps runs a stack's tests, as `make test` often runs `go test`. */
export function isTestedBy(stack: PackageStack, steps: Step[]): boolean {
  return steps.some((step) => runsTestsOf(stack, step));
}

/**
 * For each thing that an offer does, a test of whether a step does it too. A script's steps must be the same, since
 * `tsc -p a` is not `tsc -p b`. A command of our own gives way to the project's use of that tool, with any options.
 */
function partsOf({ stack, purpose, steps, scripts }: Offer): [folder: string, isSame: (step: Step) => boolean][] {
  if (scripts.length > 0) return steps.map(({ folder, text }) => [folder, (step) => step.text === text]);
  if (purpose === "test") return [[stack.files.path, (step) => runsTestsOf(stack, step)]];
  const tool = /^\w[\w-]*(?: [a-z]+\b)?/.exec(steps[0]?.text ?? "")?.[0];
  return tool ? [[stack.files.path, ({ text }) => text.startsWith(tool)]] : [];
}

/** Leaves out each offer whose work the others, or the steps that are `running` anyway, do. The first are tried first. */
function withoutRepeats(leastWantedFirst: Offer[], running: Step[]): Set<Offer> {
  const kept = new Set(leastWantedFirst);
  const byFolder = new Map<string, { step: Step; offer?: Offer }[]>();
  const add = (step: Step, offer?: Offer): void => {
    byFolder
      .set(step.folder, byFolder.get(step.folder) ?? [])
      .get(step.folder)
      ?.push({ step, offer });
  };
  for (const step of running) add(step);
  for (const offer of leastWantedFirst) for (const step of offer.steps) add(step, offer);
  for (const repeat of leastWantedFirst) {
    kept.delete(repeat);
    const doers = partsOf(repeat).map(([folder, isSame]) =>
      byFolder.get(folder)?.find(({ step, offer }) => (!offer || kept.has(offer)) && isSame(step)),
    );
    if (doers.length === 0 || doers.includes(undefined)) kept.add(repeat);
    else if (doers.every((it) => it?.offer === doers[0]?.offer)) doers[0]?.offer?.replaces.push(repeat);
  }
  return kept;
}

/** The outermost script wins, as `make test` does over the `npm test` that it calls. */
export function chooseTests(stacks: PackageStack[], isOffline: boolean): Offer[] {
  const cannotPass = ({ text }: Step): boolean => NEVER_ENDS.test(text) || (isOffline && NEEDS_NETWORK.test(text));
  // A task runner's script may be for a person at a terminal. The stack beside it then has the better command.
  const givesWay = ({ stack, steps }: Offer): boolean =>
    !stack.ecosystem &&
    steps.some(cannotPass) &&
    stacks.some((it) => it.folder === stack.folder && it.ecosystem && it.test);
  const all = offers(stacks, "test").filter((offer) => !givesWay(offer));
  const innermostFirst = all.toReversed().sort((a, b) => a.scripts.length - b.scripts.length);
  const kept = withoutRepeats(innermostFirst, []);
  return all.filter((offer) => kept.has(offer));
}

/** A script for each purpose wins over a `check` that only calls them, since one old failure then hides no other. */
export function chooseLints(stacks: PackageStack[], running: Step[], hasTests: boolean): Offer[] {
  // Testing compiles all that `cargo check` or `go build` would. A script of the project's own may do more.
  const isImplied = ({ purpose, scripts, stack }: Offer): boolean =>
    scripts.length === 0 && (purpose === "build" ? hasTests : purpose === "typecheck" && stack.ecosystem === "cargo");
  const runsTests = ({ stack, steps }: Offer): boolean =>
    stacks.some((other) => other.folder === stack.folder && isTestedBy(other, steps));
  const all = (["lint", "typecheck", "format", "build", "check"] as const)
    .flatMap((purpose) => offers(stacks, purpose))
    .filter((offer) => !isImplied(offer) && !(offer.purpose === "check" && hasTests && runsTests(offer)));
  const oursFirst = all.toReversed().sort((a, b) => Math.sign(a.scripts.length) - Math.sign(b.scripts.length));
  const kept = withoutRepeats(oursFirst, running);
  return all.filter((offer) => kept.has(offer));
}

export function isMissing({ stack, program = stack }: PackageStack): boolean {
  return !findProgram(program) && !(program === "java" && process.env.JAVA_HOME);
}

/** Of two ways to test the same code, as with a pom.xml beside a build.gradle, only the first that can start is used. */
export function hasBetterTwin(stack: PackageStack, stacks: PackageStack[]): boolean {
  const languageOf = ({ ecosystem }: PackageStack): string | undefined => ecosystem && STACKS[ecosystem].language;
  if (!languageOf(stack)) return false;
  const twins = stacks.filter((it) => it.folder === stack.folder && languageOf(it) === languageOf(stack));
  const tested = twins.filter(({ test }) => test);
  return stack !== (tested.find((it) => !isMissing(it)) ?? tested[0] ?? twins[0]);
}
