import { agentProblems, startProblem } from "../../agents/preflight.ts";
import type { Agent } from "../../agents/resolve.ts";
import { runAgent } from "../../agents/run.ts";
import type { ClientId } from "../../clients/index.ts";
import type { Pin } from "../../clients/probe/probe.ts";
import { withTempFolder } from "../../platform/temp.ts";

const TIMEOUT_MS = 120_000;

interface Call {
  name: string;
  problem?: string;
}

/** One short call for each distinct model, from an empty folder, so that nothing of the project is sent. */
export async function callPinnedModels(client: ClientId, pins: Pin[], project: string): Promise<Call[]> {
  const models = [...new Set(pins.flatMap(({ model }) => model ?? []))];
  if (models.length === 0) return [];
  const outside: Agent = { role: "reviewer", executor: client, command: "", access: "read", body: "", route: {} };
  const inProject = { ...outside, folder: project };
  // The calls go where the project's would. If the user has not accepted that, they go to the user's own account.
  const agent = await startProblem(inProject).then(
    () => inProject,
    () => outside,
  );
  const [cannotLaunch] = await agentProblems([agent]);
  const call = async (model: string): Promise<Call> => {
    const sharing = pins.filter((pin) => pin.model === model);
    const name = `${model} for ${sharing.map(({ role }) => role).join(", ")}`;
    if (cannotLaunch) return { name, problem: cannotLaunch };
    const reply = await withTempFolder((folder) =>
      runAgent(
        { ...agent, route: { model, effort: sharing[0]?.effort } },
        {
          folder,
          brief: "Reply with the one word: ok",
          timeoutMs: TIMEOUT_MS,
          sandbox: { settings: {} },
          instructions: "none",
        },
      ),
    );
    if (reply.failure)
      return { name, problem: `${reply.failure.kind === "model" ? "refused" : "failed"}: ${reply.failure.message}` };
    return {
      name,
      problem: reply.substitutedFor && `${reply.substitutedFor} was refused, and ${reply.model} answered in its place`,
    };
  };
  return Promise.all(models.map(call));
}
