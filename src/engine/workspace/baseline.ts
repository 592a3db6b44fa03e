// What the project's commands do on the starting commit decides whether work may start, and what tasks are held to.
import { Exit, UserError } from "../../platform/errors.ts";
import { CONFIG_PATH } from "../../project/config.ts";
import {
  type InstallCommand,
  isPerTask,
  type ProjectCommand,
  type ProjectCommands,
  type Unchecked,
} from "../../project/stacks/commands.ts";
import { type CommandResult, couldNotRun, describeFailure, outputTail } from "./command.ts";

export interface Baseline {
  /** Without the lints that fail already. */
  commands: ProjectCommands;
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
  results: CommandResult[],
  { advice = "", inPlace = false, failedInstalls = [] as InstallCommand[] } = {},
): Baseline {
  const moreTime = `Allow more time with ${inPlace ? `oracle_timeout_sec in ${CONFIG_PATH}` : "--oracle-timeout-sec"}`;
  const install = `Install what is missing${inPlace ? "" : ", name the install with --setup-command"}`;
  const failureOf = ({ command }: ProjectCommand): CommandResult | undefined =>
    results.find((result) => result.command === command && !result.passed);
  const lacksInstall = ({ origin, stack, folder = "" }: ProjectCommand): boolean =>
    origin === "other" &&
    failedInstalls.some((it) => [it.stack, ...it.ecosystems].includes(stack) && it.folder === folder);
  const warnings = new Set<string>();
  const unchecked = new Map<string, Unchecked>();
  const runnable = (some: ProjectCommand[], key: string): ProjectCommand[] =>
    some.filter((it) => {
      const failed = failureOf(it);
      if (failed?.exitCode === null && it.origin === "primary") throw cannotStart(failed, key, moreTime);
      const hangs = failed?.exitCode === null && it.origin === "other";
      if (!failed || !(hangs || couldNotRun(failed) || lacksInstall(it))) return true;
      if (it.origin !== "other") throw cannotStart(failed, key, install, advice);
      warnings.add(`That package goes unchecked, because its tests cannot run here: ${describeFailure(failed)}.`);
      unchecked.set(it.command, { folder: it.folder ?? "", stack: it.stack ?? "", why: describeFailure(failed) });
      return false;
    });
  const checks = runnable(commands.checks, "check_command");
  const suite = runnable(commands.suite, "oracle_command");
  for (const lint of commands.lints) {
    const failed = failureOf(lint);
    if (failed && lint.origin === "given" && couldNotRun(failed))
      throw cannotStart(failed, "lint_command", "Install what is missing");
    if (failed)
      warnings.add(
        `Tasks are not held to \`${lint.command}\`, which ${couldNotRun(failed) ? "cannot run here" : "fails on the starting commit"}.`,
      );
  }
  return {
    commands: {
      ...commands,
      checks,
      suite,
      lints: commands.lints.filter((it) => !failureOf(it)),
      unchecked: [...(commands.unchecked ?? []), ...unchecked.values()],
    },
    red: [...new Set([...checks, ...suite].flatMap((it) => failureOf(it) ?? []))],
    byProducts: [],
    warnings: [...warnings],
  };
}
