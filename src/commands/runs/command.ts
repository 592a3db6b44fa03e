import type { Command } from "commander";
import { addRunOptions } from "../run/command.ts";

const RUN_ARGUMENT = ["[run]", "the run's name (default: the latest)"] as const;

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
    .option("--open", "show the run's page, report.html, in your browser")
    .option("--logs", "print every transcript in full")
    .option("--json", "print the manifest")
    .action(async (name, task, flags) => (await import("./show.ts")).showRun(name, task, flags));
  const resume = runs
    .command("resume")
    .description("go on with a run, using the options that it was last given")
    .argument(...RUN_ARGUMENT)
    .option("--answer <task=text>", "answer a task's question; may be repeated", (answer, all: string[] = []) => [
      ...all,
      answer,
    ])
    .action(async (name, flags) => {
      process.exitCode = await (await import("../run/handler.ts")).resumeRun(name, flags);
    });
  addRunOptions(resume);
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
