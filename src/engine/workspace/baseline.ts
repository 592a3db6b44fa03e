// What the project's commands do on the starting commit decides whether work may start, and what tasks are held to.
import { Exit, UserError } from "../../platform/errors.ts";
import { CONFIG_PATH } from "../../project/config.ts";
import type { InstallCommand, Unchecked } from "../../project/stacks/commands.ts";
import { isPerTask, type ProjectCommand, type ProjectCommands } from "../../project/stacks/commands.ts";
import { type CommandResult, couldNotRun, describeFailure, outputTail } from "./command.ts";
import type { Observed } from "./observed.ts";
import { withoutObservation } from "./observed.ts";

export interface Baseline {
  /** Without the commands that cannot run, and the lints whose old failure could not be told from a new one. */
  commands: ProjectCommands;
  /** The commit that was tried, and the commands that were left out there. */
  commit?: string;
  dropped?: string[];
  /** The lints that fail already. */
  redLints?: string[];
  /** The commands that pass only if they are not observed. */
  unobserved?: string[];
  /** The checks and the suite's commands that fail already. */
  red: CommandResult[];
  /** The files that the checks write by themselves, such as junit.xml. */
  byProducts: string[];
  warnings: string[];
}

/** The checks and the suite, each once. */
export function baselineTests({ checks, suite }: ProjectCommands): string[] {
  return [...new Set([...checks, ...suite].filter((it) => !isPerTask(it)).map(({ command }) => command))];
}

export function cannotStart(failed: CommandResult, key: string, fix: string, advice = ""): UserError {
  const output = outputTail(failed, 1500).split("\n").slice(-12).join("\n").replace(/^/gm, "  ");
  const flag = `--${key.replace("_", "-")}`;
  return new UserError(
    `${describeFailure(failed)} on the starting commit, so nothing was spent:\n${output}\n${fix}, or give the right command with ${flag} (${key} in ${CONFIG_PATH}). ${advice}`.trimEnd(),
    Exit.failed,
  );
}

/** Throws if a check or the suite cannot run at all. In the user's own checkout (`inPlace`), no setup is run. */
export function judgeBaseline(
  commands: ProjectCommands,
  results: Observed[],
  { advice = "", inPlace = false, failedInstalls = [] as InstallCommand[] } = {},
): Baseline {
  const moreTime = `Allow more time with ${inPlace ? `oracle_timeout_sec in ${CONFIG_PATH}` : "--oracle-timeout-sec"}`;
  const install = `Install what is missing${inPlace ? "" : ", name the install with --setup-command"}`;
  const failureOf = ({ command }: ProjectCommand): Observed | undefined =>
    results.find((result) => result.command === command && !result.passed);
  const lacksInstall = ({ stack, folder = "" }: ProjectCommand): boolean =>
    failedInstalls.some((it) => [it.stack, ...it.ecosystems].includes(stack) && it.folder === folder);
  const hasShownNothing = ({ exitCode, observation: { tests, diagnostics } }: Observed): boolean =>
    exitCode === null || tests.length + diagnostics.length === 0;
  const warnings = new Set<string>();
  const unchecked = new Map<string, Unchecked>();
  const runnable = (some: ProjectCommand[], key: string): ProjectCommand[] =>
    some.filter((it) => {
      const failed = failureOf(it);
      if (failed?.exitCode === null && it.origin === "primary") throw cannotStart(failed, key, moreTime);
      const cannotRun =
        failed && (couldNotRun(failed) || (it.origin === "other" && (lacksInstall(it) || hasShownNothing(failed))));
      if (!cannotRun) return true;
      if (it.origin !== "other") throw cannotStart(failed, key, install, advice);
      warnings.add(`That package goes unchecked, because its tests cannot run here: ${describeFailure(failed)}.`);
      unchecked.set(it.command, { folder: it.folder ?? "", stack: it.stack ?? "", why: describeFailure(failed) });
      return false;
    });
  const checks = runnable(commands.checks, "check_command");
  const suite = runnable(commands.suite, "oracle_command");
  const lints = commands.lints.filter((lint) => {
    const failed = failureOf(lint);
    if (!failed) return true;
    if (lint.origin === "given" && couldNotRun(failed))
      throw cannotStart(failed, "lint_command", "Install what is missing");
    if (!couldNotRun(failed) && failed.observation.diagnostics.length > 0) return true;
    warnings.add(
      `Tasks are not held to \`${lint.command}\`, which ${couldNotRun(failed) ? "cannot run here" : "fails on the starting commit"}.`,
    );
    return false;
  });
  const texts = (some: { command: string }[]): string[] => some.map(({ command }) => command);
  return {
    commands: { ...commands, checks, suite, lints, unchecked: [...(commands.unchecked ?? []), ...unchecked.values()] },
    red: [...new Set([...checks, ...suite].flatMap((it) => failureOf(it) ?? []))].map(withoutObservation),
    redLints: texts(lints.filter(failureOf)),
    unobserved: texts(results.filter(({ isUnobservable }) => isUnobservable)),
    byProducts: [],
    warnings: [...warnings],
  };
}
