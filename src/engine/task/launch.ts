// Launches an agent in a checkout.

import { mkdirSync, writeFileSync } from "node:fs";
import { delimiter, dirname } from "node:path";
import { runsUnconfined } from "../../agents/executors.ts";
import type { Agent } from "../../agents/resolve.ts";
import type { AgentReply, AgentRequest } from "../../agents/run.ts";
import { listed } from "../../platform/output.ts";
import { decode } from "../../text/bytes.ts";
import { TRACKERS } from "../../trackers/index.ts";
import type { Checkout } from "../checkouts/checkout.ts";
import { describeFailure } from "../gate/command.ts";
import { isJunk } from "../gate/paths.ts";
import type { AttemptFailure } from "../gate/task.ts";
import { oneLine } from "../output/text.ts";
import type { StepContext } from "./context.ts";
import type { StepPlace } from "./setup.ts";

export interface AgentCall<Answer> {
  at: StepPlace;
  agent: Agent;
  brief: string;
  /** `runAgent` for a worker, or `judge`. */
  run(agent: Agent, request: AgentRequest): Promise<AgentReply<Answer>>;
}

/** A judge's reply. If it changed anything, it has a failure and no answer. */
export type JudgeReply<Answer> = AgentReply<Answer> & { changed: string[] };

const DEFAULT_TIMEOUT_SEC = 1800;

export async function launchIn<Answer>(
  context: StepContext,
  checkout: Checkout,
  { at, agent, brief, run }: AgentCall<Answer>,
): Promise<AgentReply<Answer>> {
  const { repo, settings, signal, setup, warn, launch, onActivity } = context;
  const logs = `${at.logPrefix}${agent.role}`;
  mkdirSync(dirname(logs), { recursive: true });
  writeFileSync(`${logs}-brief.md`, brief);
  const isUnconfined = await runsUnconfined(agent.executor, settings);
  const inCheckout = setup.environment(checkout, at);
  // The agent's own program may be installed in the user's virtual environment, which a check does without.
  const usersBin = context.commands.python?.usersOwn?.concat("/bin");
  const env = {
    ...inCheckout,
    PATH: [inCheckout.PATH, usersBin].filter(Boolean).join(delimiter),
    ...(isUnconfined && checkout.protection.markingEnvironment()),
    // Only the engine changes the tracker.
    ...Object.assign({}, ...TRACKERS.map(({ program }) => program?.agentEnv)),
    DOMESTIQUE_ROLE: agent.role,
  };
  const reply = await launch(at.id, agent, () =>
    run(agent, {
      ...{ folder: checkout.path, instructionsFrom: repo.top, brief, env, signal, logFile: `${logs}.log` },
      sandbox: setup.confinement(),
      timeoutMs: (settings.timeout_sec ?? DEFAULT_TIMEOUT_SEC) * 1000,
      onActivity: onActivity && ((line) => onActivity(at.id, line)),
    }),
  );
  reply.warnings.forEach(warn);
  if (reply.refused.length > 0) warn(`${at.id}: the ${agent.role} was refused ${refusedCalls(reply)}.`);
  if (reply.model && reply.substitutedFor)
    warn(`${agent.executor} ran the ${agent.role} on ${reply.model} in place of ${reply.substitutedFor}.`);
  return reply;
}

/** Launches an agent that is to judge `commit` and change nothing. What `commit` adds to `head` shows as uncommitted. */
export function launchJudge<Answer>(
  context: StepContext,
  commit: string,
  head: string,
  call: AgentCall<Answer>,
): Promise<JudgeReply<Answer>> {
  const { pool, setup, checker, byProducts, warn } = context;
  const { role } = call.agent;
  return pool.use("agent", async (checkout) => {
    const failedSetup = await setup.prepare(checkout, call.at, commit, head);
    if (failedSetup) warn(`The ${role} works in a checkout whose setup failed: ${describeFailure(failedSetup)}.`);
    const hasGitChanged = await checkout.watchGit();
    const reply = await launchIn(context, checkout, call);
    const [edits, movedRefs, gitChanged] = await Promise.all([
      checkout.edits(),
      checkout.movedUserRefs(),
      hasGitChanged(),
    ]);
    // A judge that runs the tests leaves what they leave.
    const written = edits
      .filter(
        ({ path, kind, isFromSetup }) => kind !== "ignored" && !isFromSetup && !(kind === "added" && isJunk(path)),
      )
      .map(({ path }) => decode(path))
      .filter((path) => !byProducts.includes(path) && !checker.written.has(path));
    const changed = [...written, ...movedRefs, ...(gitChanged ? ["the index or HEAD"] : [])];
    // One that was cut short has no verdict to void, and may not have had time to tidy up.
    if (changed.length === 0 || (reply.failure && reply.failure.kind !== "answer")) return { ...reply, changed: [] };
    const message = `the ${role} changed ${listed(changed)}, so its verdict is void`;
    return { ...reply, answer: undefined, failure: { kind: "answer", message }, changed };
  });
}

function refusedCalls({ refused }: AgentReply): string {
  return listed(refused.map((call) => `\`${oneLine(call).slice(0, 100)}\``));
}

/** A refused tool call is often the real cause of a failure, as when the one file to change could not be written. */
export function withRefusals(failure: AttemptFailure, reply: AgentReply): AttemptFailure {
  if (reply.refused.length === 0) return failure;
  return { ...failure, reason: `${failure.reason} (it was refused ${refusedCalls(reply)})` };
}
