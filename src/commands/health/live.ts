import { launchHeadless, launchProblem } from "../../agents/launch.ts";
import type { ClientId } from "../../clients/client.ts";
import type { Pin } from "../../clients/probe-client.ts";
import { inScratch } from "../../clients/probe-session.ts";

const TIMEOUT_MS = 120_000;

interface Call {
  name: string;
  problem?: string;
}

/** One short call for each distinct model, from an empty folder, so that nothing of the project is sent. */
export async function callPinnedModels(client: ClientId, pins: Pin[]): Promise<Call[]> {
  const models = [...new Set(pins.flatMap(({ model }) => model ?? []))];
  const cannotLaunch = models.length > 0 ? await launchProblem(client) : undefined;
  const call = async (model: string): Promise<Call> => {
    const sharing = pins.filter((pin) => pin.model === model);
    const name = `${model} for ${sharing.map(({ role }) => role).join(", ")}`;
    if (cannotLaunch) return { name, problem: cannotLaunch };
    const reply = await inScratch((folder) =>
      launchHeadless(client, {
        folder,
        prompt: "Reply with the one word: ok",
        route: { model, effort: sharing[0]?.effort },
        access: "read",
        projectInstructions: false,
        timeoutMs: TIMEOUT_MS,
      }),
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
