import { writeFileSync } from "node:fs";
import type * as z from "zod";
import { cutShort, lastWords, launchHeadless, type Reply, validated } from "../../agents/launch.ts";
import { type Agent, describeAgent } from "../../agents/resolve.ts";
import { readTail, runChild } from "../../platform/supervise.ts";
import { detectFacts } from "../../project/stacks/detect.ts";
import { decode } from "../../text/bytes.ts";
import { parseJson } from "../../text/json.ts";
import type { Worktree } from "../checkouts/checkout.ts";
import { listed } from "../gate/scope.ts";
import { oneLine } from "../output/display.ts";
import type { CommandRecord } from "../records.ts";
import type { Run } from "../run.ts";

/** Where a program runs, and for what. */
export interface Station {
  run: Run;
  worktree: Worktree;
  id: string;
  attempt: number;
  /** What the names of its logs start with, within the arc's folder. */
  logs: string;
}

const REPLY_BYTES = 2 ** 20;
/** Job files are written for bash, which a system may lack. */
const SHELL = ["/bin/sh", "-c", 'command -v bash >/dev/null && exec bash -c "$1"; exec sh -c "$1"', "sh"];

function environment({ worktree, id, attempt }: Station): Record<string, string> {
  return { ...worktree.admit(), DOMESTIQUE_WORKER: "1", DOMESTIQUE_TASK: id, DOMESTIQUE_ATTEMPT: String(attempt) };
}

/** Runs a setup, check or oracle command. */
export async function runCommand(station: Station, name: string, command: string): Promise<CommandRecord> {
  const { settings, store, signal } = station.run.parts;
  const logFile = store.file(`${station.logs}${name}.log`);
  const timeoutMs = (settings.oracle_timeout_sec ?? 600) * 1000;
  const options = { cwd: station.worktree.path, env: environment(station), logFile, timeoutMs, signal };
  const { exitCode, endedBy } = await runChild([...SHELL, command], options);
  if (endedBy === "abort") station.run.throwIfEnded();
  return { command, exit_code: endedBy ? null : exitCode, passed: exitCode === 0 && !endedBy, log_path: logFile };
}

export function describeFailure({ command, exit_code }: CommandRecord): string {
  return `\`${command}\` ${exit_code === null ? "timed out" : `exited ${exit_code}`}`;
}

/** The same with the end of its output, for whoever has to put it right. */
export function explainFailure(failed: CommandRecord): string {
  return `${describeFailure(failed)}. Its output ends:\n\n<output>\n${readTail(failed.log_path, 6000).trimEnd()}\n</output>`;
}

/** Gives the worktree exactly the files of `commit`, on top of `head`, and runs the setup. Returns it if it failed. */
export async function prepare(station: Station, head: string, commit = head): Promise<CommandRecord | undefined> {
  const { run, worktree } = station;
  await worktree.checkout(commit);
  await worktree.handOver(head, commit !== head);
  if (!run.parts.settings.setup_command) return undefined;
  const setup = await runCommand(station, "setup", run.parts.settings.setup_command);
  await worktree.settle();
  return setup.passed ? undefined : setup;
}

/** One model launch, counted before it starts. A failure that no retry can mend stops the run. */
export async function launch<Answer>(
  station: Station,
  agent: Agent,
  prompt: string,
  schema?: z.ZodType<Answer>,
): Promise<Reply<Answer>> {
  const { run, worktree, id } = station;
  const { repo, settings, store, signal, checks, oracle } = run.parts;
  run.requireBudget();
  store.record({ task: id, launch: agent.role });
  Object.assign(run.records.get(id) ?? {}, store.totals(id));
  const file = (ending: string): string => store.file(`${station.logs}${agent.role}${ending}`);
  // Only the engine changes beads.
  const env = { ...environment(station), DOMESTIQUE_ROLE: agent.role, BD_READONLY: "1" };
  const common = { env, signal, logFile: file(".log"), timeoutMs: (settings.timeout_sec ?? 1800) * 1000 };
  const inputFile = file("-brief.md");
  writeFileSync(inputFile, agent.executor === "command" ? `${agent.body.trimEnd()}\n\n${prompt}` : prompt);

  let reply: Reply<Answer>;
  if (agent.executor === "command") {
    const outputFile = file("-output.log");
    // A client is held to its worktree. Nothing holds a command.
    const signed = { ...env, ...worktree.guard.signature() };
    const options = { ...common, env: signed, cwd: worktree.path, inputFile, outputFile };
    const end = await runChild(["sh", "-c", agent.command], options);
    const text = readTail(outputFile, REPLY_BYTES).trim();
    reply = { text, exitCode: end.exitCode };
    if (schema)
      Object.assign(reply, validated(schema, parseJson(text) ?? parseJson(text.slice(text.lastIndexOf("\n") + 1))));
    if (end.endedBy || end.exitCode !== 0) {
      const message = `exited ${end.exitCode}: ${lastWords(readTail(common.logFile, 2000)) || lastWords(text) || "no output"}`;
      reply.failure = cutShort(end, common.timeoutMs) ?? { kind: "infrastructure", message };
    }
  } else {
    const detected = detectFacts(repo.top).flatMap(({ build, test, lint, typecheck }) =>
      [build ?? [], test ?? [], lint ?? [], typecheck ?? []].flat(),
    );
    const commands = [...checks, oracle ?? [], ...detected, ...(settings.allowed_commands ?? [])].flat();
    const { access, body: role, route } = agent;
    const request = {
      ...common,
      folder: worktree.path,
      instructionsFrom: repo.top,
      prompt,
      role,
      route,
      access,
      commands,
    };
    reply = await launchHeadless(agent.executor, request, schema);
  }

  if (reply.spend) store.record({ task: id, spend: reply.spend });
  const { failure, model, substitutedFor, denied = [] } = reply;
  if (denied.length > 0) {
    const commands = listed(denied.map((command) => `\`${oneLine(command).slice(0, 80)}\``));
    run.warn(`${id}: the ${agent.role} was not allowed to run ${commands}. To allow a command, use allowed_commands.`);
  }
  if (model && substitutedFor)
    run.warn(`${agent.executor} ran the ${agent.role} on ${model} in place of ${substitutedFor}.`);
  if (failure?.kind === "aborted") run.throwIfEnded();
  if (failure && ["login", "quota", "model"].includes(failure.kind)) {
    throw run.end(
      "stopped",
      `${failure.kind} error for the ${agent.role}, ${describeAgent(agent)}: ${failure.message}`,
    );
  }
  return reply;
}

/** Launches an agent that is to judge, and change nothing. If it does change anything, its answer is void. */
export async function consult<Answer>(
  station: Station,
  agent: Agent,
  prompt: string,
  schema: z.ZodType<Answer>,
): Promise<Reply<Answer>> {
  const { run, worktree } = station;
  const gitChanged = worktree.sandbox.watch(worktree.path);
  const reply = await launch(station, agent, prompt, schema);
  const [moved, { written, deleted, repositories }, trespasses] = await Promise.all([
    gitChanged(),
    worktree.edits(),
    worktree.trespasses(),
  ]);
  const changed = [...written, ...deleted, ...repositories, ...trespasses, ...(moved ? ["the index or HEAD"] : [])];
  if (changed.length === 0) return reply;
  throw run.end("stopped", `the ${agent.role} changed ${listed(changed.map(decode))}, so its verdict is void`);
}
