// Launches an agent in a checkout.
import { delimiter } from "node:path";
import type { AnswerFormat } from "../../../agents/answer.ts";
import { runsUnconfined } from "../../../agents/executors.ts";
import { judgeWith } from "../../../agents/judge.ts";
import type { Agent } from "../../../agents/resolve.ts";
import type { AgentReply, AgentRequest } from "../../../agents/run.ts";
import { listed } from "../../../platform/output.ts";
import { isKind } from "../../../project/path-kinds.ts";
import { TRACKERS } from "../../../trackers/index.ts";
import { pathsIn } from "../../git/commits.ts";
import type { Setback } from "../../task/life.ts";
import { oneLine } from "../../text.ts";
import type { Checkout, CheckoutEdit } from "../../workspace/checkout.ts";
import { describeFailure } from "../../workspace/command.ts";
import { replaceFile } from "../../workspace/files.ts";
import type { CheckoutSetup, StepPlace } from "../../workspace/setup.ts";
import type { Run } from "./run.ts";

export interface AgentCall<Answer> {
  place: StepPlace;
  agent: Agent;
  brief: string;
  /** `runAgent` for a worker, or `judge`. */
  start(agent: Agent, request: AgentRequest): Promise<AgentReply<Answer>>;
}

const DEFAULT_TIMEOUT_SEC = 1800;

export async function launchIn<Answer>(
  { repo, settings, log, launcher, display }: Run,
  setup: CheckoutSetup,
  checkout: Checkout,
  { place, agent, brief, start }: AgentCall<Answer>,
): Promise<AgentReply<Answer>> {
  const { id, key = id, signal } = place;
  const logs = `${place.logPrefix}${agent.role}`;
  replaceFile(`${logs}-brief.md`, brief);
  const isUnconfined = await runsUnconfined(agent.executor, settings);
  const inCheckout = setup.environment(checkout, place);
  // The agent's own program may be installed in the user's virtual environment, which a check does without.
  const usersBin = setup.commands.python?.usersOwn?.concat("/bin");
  const request: AgentRequest = {
    folder: checkout.path,
    instructionsFrom: repo.top,
    brief,
    env: {
      ...inCheckout,
      PATH: [inCheckout.PATH, usersBin].filter(Boolean).join(delimiter),
      ...(isUnconfined && checkout.protection.markingEnvironment()),
      // Only the engine changes the tracker.
      ...Object.assign({}, ...TRACKERS.map(({ program }) => program?.agentEnv)),
      DOMESTIQUE_ROLE: agent.role,
      DOMESTIQUE_MODEL: agent.executor === "command" ? agent.route.model : undefined,
    },
    signal,
    logFile: `${logs}.log`,
    sandbox: setup.confinement(checkout),
    timeoutMs: (settings.timeout_sec ?? DEFAULT_TIMEOUT_SEC) * 1000,
    onActivity: (line) => display.showActivity(key, line),
  };
  const isOfTask = log.state.tasks.has(key);
  log.record({
    type: "doing",
    task: isOfTask ? key : undefined,
    text: isOfTask ? undefined : `asking the ${agent.role}`,
  });
  const reply = await launcher.launch(key, agent, signal, () => start(agent, request));
  for (const warning of reply.warnings) log.warn(warning);
  if (reply.refused.length > 0) log.warn(`${id}: the ${agent.role} was refused ${refusedCalls(reply)}.`);
  if (reply.model && reply.substitutedFor)
    log.warn(`${agent.executor} ran the ${agent.role} on ${reply.model} in place of ${reply.substitutedFor}.`);
  return reply;
}

/** Launches an agent that is to judge `commit`. What that adds to `head` shows as uncommitted. If it changes anything, the run stops. */
export async function launchJudge<Answer>(
  run: Run,
  commit: string,
  head: string,
  call: AgentCall<Answer>,
): Promise<AgentReply<Answer>> {
  const { pool, setup, checker, baseline } = await run.workspace.at(commit);
  const { role } = call.agent;
  return pool.use("agent", async (checkout) => {
    const failedSetup = await setup.prepare(checkout, call.place, commit, head);
    run.control.throwIfAborted(call.place.signal);
    if (failedSetup)
      run.log.warn(`The ${role} works in a checkout whose setup failed: ${describeFailure(failedSetup)}.`);
    const hasGitChanged = await checkout.watchGit();
    const reply = await launchIn(run, setup, checkout, call);
    const [edits, movedRefs, gitChanged] = await Promise.all([
      checkout.edits(),
      checkout.movedUserRefs(),
      hasGitChanged(),
    ]);
    // A judge that runs the tests leaves what they leave.
    const isOwn = ({ path, kind, isFromSetup }: CheckoutEdit): boolean =>
      kind !== "ignored" && !isFromSetup && !(kind === "added" && isKind("junk", path));
    const written = pathsIn(edits.filter(isOwn)).filter(
      (path) => !baseline.byProducts.includes(path) && !checker.written.has(path),
    );
    const changed = [...written, ...movedRefs, ...(gitChanged ? ["the index or HEAD"] : [])];
    // One that was cut short has no verdict to void, and may not have had time to tidy up.
    if (changed.length === 0 || (reply.failure && reply.failure.kind !== "answer")) return reply;
    throw run.control.end("stopped", `the ${role} changed ${listed(changed)}, so its verdict is void`);
  });
}

/** Asks a planner or an evaluator about the branch as it stands. */
export async function consult<Answer>(
  run: Run,
  agent: Agent,
  place: StepPlace,
  brief: string,
  format: AnswerFormat<Answer>,
): Promise<AgentReply<Answer>> {
  const { tip } = run.branch;
  const slot = run.group.slots.forTask();
  await slot.hold();
  const start: AgentCall<Answer>["start"] = (_, request) => judgeWith(agent, request, format);
  return launchJudge(run, tip, tip, { place, agent, brief, start }).finally(slot.release);
}

function refusedCalls({ refused }: AgentReply): string {
  return listed(refused.map((call) => `\`${oneLine(call).slice(0, 100)}\``));
}

/** A refused tool call is often the real cause of a setback, as when the one file to change could not be written. */
export function withRefusals(setback: Setback, reply: AgentReply): Setback {
  if (reply.refused.length === 0) return setback;
  const note = ` (it was refused ${refusedCalls(reply)})`;
  return {
    ...setback,
    reason: setback.reason + note,
    detail: setback.kind === "question" ? setback.detail : undefined,
  };
}
