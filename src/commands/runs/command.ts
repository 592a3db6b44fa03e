import type { Command } from "commander";
import type { Feedback } from "../../engine/records/inbox.ts";
import { addRunOptions } from "../run/command.ts";
import type { RunFlags } from "../run/requests.ts";

const RUN_ARGUMENT = ["[run]", "the run's name (default: the latest unattended one)"] as const;

const NAMED_RUN = ["<run>", "the run's name, or its branch"] as const;

async function resumeWith(
  name: string | undefined,
  flags: RunFlags,
  feedback?: Feedback,
  input?: string,
): Promise<void> {
  process.exitCode = await (await import("../run/handler.ts")).resumeRun(name, flags, feedback, input);
}

async function textOf(given: string, what: string): Promise<string> {
  return (await import("./feedback.ts")).textOf(given, what);
}

/** No option's name has a space in it, so "- Rename it" and "-y is wrong" are text. A space in front tells commander so. */
function takesTextWithDash(command: Command): void {
  const parse = command.parseOptions.bind(command);
  command.parseOptions = (args) => parse(args.map((arg) => (/^-[^=]*\s/.test(arg) ? ` ${arg}` : arg)));
}

export function addRunsCommand(program: Command): void {
  const runs = program
    .command("runs")
    .description("list this repository's runs")
    .option("--json", "print their manifests")
    .action(async (flags, command: Command) => {
      const [word] = command.args;
      if (word)
        command.error(`\`runs\` has no command "${word}". Alone it lists the runs, and \`runs show RUN\` shows one.`);
      return (await import("./list.ts")).listRuns(flags);
    });
  runs
    .command("show")
    .description("show a run's report, and what its agents and checks did")
    .argument(...RUN_ARGUMENT)
    .argument("[task]", "one task, with its transcripts in full")
    .option("-f, --follow", "print what happens until the run ends")
    .option("--diff", "print the change itself")
    .option("--open", "show the run's page, report.html, in your browser")
    .option("--logs", "print every transcript in full")
    .option("--json", "print the manifest")
    .action(async (name, task, flags) => (await import("./show.ts")).showRun(name, task, flags));
  const resume = runs
    .command("resume")
    .description("go on with a run, using the options that it was last given")
    .argument(...RUN_ARGUMENT)
    .option(
      "--answer <task=text>",
      "answer a task's question, also while it runs; may be repeated",
      (answer, all: string[] = []) => [...all, answer],
    )
    .action((name, flags) => resumeWith(name, flags));
  const redo = runs
    .command("redo")
    .description("build a task again, from its earlier work and your note")
    .argument(...NAMED_RUN)
    .argument("<task>", "the task's id")
    .argument("<note>", "what to do differently, or - for standard input")
    .action(async (name, task, note, flags) => {
      const text = await textOf(note, "note");
      await resumeWith(name, flags, { kind: "redo", task, text }, note === "-" ? text : undefined);
    });
  const add = runs
    .command("add")
    .description("add a task, or paste a log or a list of comments")
    .argument(...NAMED_RUN)
    .argument("<text>", "the task, or - for standard input")
    .action(async (name, given, flags) => {
      const [text, isPasted] = [await textOf(given, "task"), given === "-"];
      await resumeWith(name, flags, { kind: "add", text, isPasted }, isPasted ? text : undefined);
    });
  const drop = runs
    .command("drop")
    .description("take a task out of a run and off its branch")
    .argument(...NAMED_RUN)
    .argument("<task>", "the task's id")
    .action((name, task, flags) => resumeWith(name, flags, { kind: "drop", task }));
  for (const command of [resume, redo, add, drop]) addRunOptions(command);
  for (const command of [redo, add]) takesTextWithDash(command);
  runs
    .command("stop")
    .description("stop a run, and keep what its workers have written")
    .argument(...RUN_ARGUMENT)
    .action(async (name) => (await import("./stop.ts")).stopRun(name));
  runs
    .command("clean")
    .description("remove idle checkouts, stored dependencies, and runs that are finished and merged")
    .argument("[run]", "only this run")
    .option("--force", "remove unmerged and unfinished work too")
    .option("--dry-run", "say what would be removed")
    .option("--json", "print what became of each run")
    .action(async (name, flags) => (await import("./clean.ts")).cleanRuns(name, flags));
  // Last, so that the subcommands do not inherit it.
  runs.allowExcessArguments();
}
