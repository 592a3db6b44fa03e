import { type Command, Option } from "commander";
import { EXECUTORS } from "../../agents/executors.ts";

const SOURCE_FLAGS: Record<string, string> = {
  "--issue <n...>": "run GitHub issues, each onto its own branch",
  "--label <label>": "run every open issue that has this label",
  "--from-pr <n>": "take up a pull request's failed checks and open threads",
  "--branch <name>": "a new or existing branch, which also names the run",
  "--epic <id>": "run a beads epic, one task at a time, onto the branch epic/<id>",
  "--spec <text>": "plan and build a spec, given as text or as a file",
  "--arc-id <name>": "name of the run",
};

/** Each that has the name of a job key stands in for that key, which also checks its value. */
const FLAG_GROUPS: Record<string, Record<string, string>> = {
  "Running unattended:": {
    "--until <when>": "stop for now, as in 8h or 07:00",
    "--max-cost <usd>": "stop for now once this much is spent",
    "--max-calls <n>": "most model launches in the whole run",
    "--max-attempts <n>": "attempts at each task before it is parked (default: 2)",
    "--max-workers <n>": "agents at work at once (default: 4)",
    "--ceiling <n>": "most tasks of an epic to start (default: 15)",
    "--keep-going": "park a stuck task and go on with the others (default, except for an epic)",
    "--no-keep-going": "stop at the first stuck task",
    "--max-wait-sec <n>": "longest wait for a limit or an outage (default: 21600)",
    "--backoff-sec <n>": "first pause after a limit or an outage (default: 5)",
    "--timeout-sec <n>": "limit for one launch (default: 1800)",
    "--detach": "run in the background",
    "--review-bots <name...>": "bots whose review comments --from-pr takes up",
    "--on-finish <command>": "run at the end, with the report on standard input",
  },
  "Agents:": {
    "--executor <who>": "who writes the code",
    "--worker-command <command>": "the worker, for --executor command",
    "--reviewer <who>": "who reviews each task",
    "--reviewer-command <command>": "the reviewer, for --reviewer command",
    "--planner <who>": "who plans a spec",
    "--planner-command <command>": "the planner, for --planner command",
    "--evaluator <who>": "who judges the acceptance criteria",
    "--evaluator-command <command>": "the evaluator, for --evaluator command",
    "--claude-model <model>": "model of Claude workers",
    "--claude-effort <effort>": "effort of Claude workers",
    "--codex-model <model>": "model of Codex workers",
    "--codex-effort <effort>": "effort of Codex workers",
  },
  'Checks (each is detected by default, and "" means none):': {
    "--setup-command <command>": "prepares a checkout",
    "--check-command <command>": "must pass on each task's result",
    "--lint-command <command>": "must pass too, if it does at the start",
    "--oracle-command <command>": "the full suite, which must pass on the whole branch",
    "--oracle-timeout-sec <n>": "limit for a setup, a check or the suite (default: 600)",
    "--mutate": "try mutants of every change, not only of a new API",
    "--keep <folder...>": "build output that a checkout keeps between tasks",
    "--store-limit-mb <n>": "most disk space for stored dependencies",
  },
  "Sandbox:": {
    "--sandbox <on|off>": "off runs agents and checks unconfined (default: on)",
    "--sandbox-network <mode>": "private, host or none (default: private)",
    "--sandbox-read <path...>": "more that commands may read",
    "--sandbox-write <path...>": "more that commands may write",
    "--pass-env <name...>": "variables to keep, though they look like credentials",
  },
};

const OUTPUT_FLAGS: Record<string, string> = {
  "--pr": "push the branch, open a pull request, and repair what its CI finds",
  "-y, --yes": "run a spec's plan without asking",
  "--dry-run": "print the schedule, and spend nothing",
  "--json": "print the manifest",
};

function addFlags(command: Command, flags: Record<string, string>, group?: string): void {
  for (const [flag, description] of Object.entries(flags)) {
    const option = new Option(flag, description);
    if (flag.endsWith("<who>")) option.choices(flag.startsWith("--reviewer") ? [...EXECUTORS, "none"] : EXECUTORS);
    command.addOption(group ? option.helpGroup(group) : option);
  }
}

/** The options that `run` and `runs resume` share. */
export function addRunOptions(command: Command): void {
  addFlags(command, OUTPUT_FLAGS);
  for (const [group, flags] of Object.entries(FLAG_GROUPS)) addFlags(command, flags, group);
}

export function addRunCommand(program: Command): void {
  const run = program
    .command("run")
    .description("work through plans, issues or a spec unattended, onto a branch")
    .argument("[plan...]", "Markdown plans, or tasks in JSON or YAML; - reads those from standard input")
    .action(async (targets, flags) => {
      process.exitCode = await (await import("./handler.ts")).startRun(targets, flags);
    });
  addFlags(run, SOURCE_FLAGS);
  addRunOptions(run);
}
