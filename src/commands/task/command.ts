import { type Command, InvalidArgumentError, Option } from "commander";
import type { DoneOptions, NextOptions, TaskReviewOptions } from "./handler.ts";

const ABOUT = `
An agent runs these, and its subagents do the work. Each prints the one next step.

Examples:
  domestique task next docs/plans/export.md
  domestique task review
  echo PASS | domestique task done

Exit codes: 0 go on or finished, 1 stopped, blocked or refused, 2 wrong usage, 6 the task needs a fix`;

const JSON_HELP = "print one JSON document";

function positiveInteger(typed: string): number {
  if (!/^[1-9]\d*$/.test(typed)) throw new InvalidArgumentError("Give a whole number, 1 or more.");
  return Number(typed);
}

export function addTaskCommands(program: Command): void {
  const handlers = (): Promise<typeof import("./handler.ts")> => import("./handler.ts");
  const task = program
    .command("task")
    .description("take a plan's tasks through check, review and commit, inside a session")
    .addHelpText("after", ABOUT);
  task
    .command("next")
    .description("take the next task and write the worker's brief")
    .argument("[plan]", "a Markdown plan, or an id in the project's tracker (default: the plan in hand)")
    .option("--once", "do one task, on the branch that you are on")
    .option("--task <id>", "take this task of the plan")
    .addOption(new Option("--new", "do one task that is in no plan, read from standard input").conflicts("task"))
    .option("--adopt", "count the uncommitted changes as the task's work")
    .option("--resume", "the user asks to go on: lift a stop, and count afresh")
    .option("--ceiling <n>", "most tasks to close in one run (default: 15)", positiveInteger)
    .option("--allow-red", "start although the tests fail")
    .option("--check-command <command>", "what each task must pass (default: detected)")
    .option("--lint-command <command>", "must pass too, if it does at the start")
    .option("--oracle-command <command>", "the suite, which the finished plan must pass (default: the check)")
    .option("--json", JSON_HELP)
    .action(async (plan: string | undefined, options: NextOptions) => (await handlers()).next(plan, options));
  task
    .command("review")
    .description("run the checks, record the files and write the reviewer's brief")
    .option("--except <paths...>", "changes to these paths are the user's, not the task's")
    .option("--allow-empty", "let the reviewer judge that the task needs no change")
    .option("--json", JSON_HELP)
    .action(async (options: TaskReviewOptions) => (await handlers()).review(options));
  task
    .command("done")
    .description("read the verdict from standard input, and commit the task if it passed")
    .option("--no-commit", "close the task, and leave its changes uncommitted")
    .option("--whole-files", "also commit the user's edits that cannot be parted from the task's")
    .option("--json", JSON_HELP)
    .action(async (options: DoneOptions) => (await handlers()).done(options));
  task
    .command("drop")
    .description("give up the task in flight, and leave its changes in place")
    .option("--json", JSON_HELP)
    .action(async (options: { json?: boolean }) => (await handlers()).drop(options));
}
