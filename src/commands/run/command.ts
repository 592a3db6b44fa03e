import { type Command, Option } from "commander";
import { CLIENT_IDS } from "../../clients/client.ts";

const EXECUTORS = [...CLIENT_IDS, "command"];

/** Each stands in for the job key of its name, which also checks its value. */
const JOB_FLAGS: Record<string, string> = {
  "--arc-id <id>": "name of the run",
  "--executor <who>": "who writes the code",
  "--worker-command <command>": "the worker, for --executor command",
  "--reviewer <who>": "who reviews each task",
  "--reviewer-command <command>": "the reviewer, for --reviewer command",
  "--setup-command <command>": "installs dependencies in a fresh worktree",
  "--check-command <command>": "must pass on each task's result",
  "--oracle-command <command>": "the full suite, which must pass on the combined result",
  "--allowed-commands <command...>": "more shell commands that Claude may run",
  "--max-workers <n>": "tasks in flight at once (default: 4)",
  "--max-calls <n>": "most model launches, over all runs of the arc",
  "--max-codex-calls <n>": "another name for --max-calls",
  "--timeout-sec <n>": "limit for one launch (default: 1800)",
  "--oracle-timeout-sec <n>": "limit for a setup, check or suite (default: 600)",
  "--claude-model <model>": "model of Claude workers",
  "--claude-effort <effort>": "effort of Claude workers",
  "--codex-model <model>": "model of Codex workers",
  "--codex-effort <effort>": "effort of Codex workers",
};

const SOURCE_FLAGS: Record<string, string> = {
  "--epic <id>": "drain a beads epic onto the branch epic/<id>",
  "--ceiling <n>": "most beads to close in one run (default: 15)",
  "--spec <text>": "plan, build and evaluate a spec",
  "--planner <who>": "who plans the spec",
  "--planner-command <command>": "the planner, for --planner command",
  "--evaluator <who>": "who judges the result",
  "--evaluator-command <command>": "the evaluator, for --evaluator command",
  "-y, --yes": "run the plan without asking",
  "--dry-run": "print the schedule, and spend nothing",
  "--json": "print the manifest",
};

export function addRunCommands(program: Command): void {
  const run = program
    .command("run")
    .description("run a job, an epic or a spec through isolated workers and checks")
    .argument("[job]", "a JSON or YAML job file, or - for standard input")
    .action(async (job, flags) => {
      process.exitCode = await (await import("./handler.ts")).runCommand(job, flags);
    });
  for (const [flag, description] of Object.entries({ ...SOURCE_FLAGS, ...JOB_FLAGS })) {
    const option = new Option(flag, description);
    run.addOption(flag.endsWith("<who>") ? option.choices(EXECUTORS) : option);
  }

  const handlers = (): Promise<typeof import("../runs/handlers.ts")> => import("../runs/handlers.ts");
  const runs = program
    .command("runs")
    .description("list this repository's runs")
    .option("--json", "print their manifests")
    .action(async (flags) => (await handlers()).listRuns(flags));
  runs
    .command("show")
    .description("show a run's report and the end of each log")
    .argument("[run]", "the run's id (default: the latest)")
    .argument("[task]", "one task, with its logs in full")
    .option("--logs", "print every log in full")
    .option("--json", "print the manifest")
    .action(async (id, task, flags) => (await handlers()).showRun(id, task, flags));
  runs
    .command("clean")
    .description("remove idle worktrees, and runs that are finished and merged")
    .argument("[run]", "only this run")
    .option("--force", "remove unmerged and unfinished work too")
    .option("--dry-run", "say what would be removed")
    .option("--json", "print what became of each run")
    .action(async (id, flags) => (await handlers()).cleanRuns(id, flags));
}
