// `domestique hook`: the one entry point for the clients and for git. It never exits 2, which clients read as "block".
import { readFileSync } from "node:fs";
import type { Client } from "../../clients/client.ts";
import { ALL_CLIENTS, CLIENTS, isClientId } from "../../clients/index.ts";
import { featuresNamed } from "../../features/index.ts";
import { answer } from "../../hooks/dispatch.ts";
import { type HookRule, readHook } from "../../hooks/hook.ts";
import { Exit, errorMessage } from "../../platform/errors.ts";
import { print, printError } from "../../platform/output.ts";

/** For a client that works with another's roles, whose models it may not know by those names. */
function adviseOwnInstall({ id, title }: Client): HookRule {
  const advice = `The roles here are another client's, so ${title} may not run them on their pinned models. To give it its own, the user can run \`domestique --platform ${id}\`.`;
  return ({ event }) => (event === "SessionStart" ? { notice: advice, context: advice } : undefined);
}

/** `owner` is the client in whose settings the hook is. */
async function answerClient(owner: Client, args: string[]): Promise<string | undefined> {
  const words = args.flatMap((arg) => arg.split("="));
  const isGlobal = words.includes("--global");
  // The run engine checks its own workers.
  if (process.env.DOMESTIQUE_WORKER === "1") return undefined;

  const payload = JSON.parse(readFileSync(0, "utf8").trim());
  const sender = ALL_CLIENTS.find((client) => client.sentHook?.(payload)) ?? owner;
  if (words.includes("--policy")) {
    const context = await (await import("../../hooks/policy.ts")).missingPolicy(owner, sender, process.cwd(), isGlobal);
    const output = context && (await sender.hooks?.())?.write("SessionStart", { context });
    return output ? JSON.stringify(output) : undefined;
  }
  const pluginPacks = words.includes("--packs") ? words[words.indexOf("--packs") + 1]?.split(",") : undefined;
  const hook = await readHook({ owner, sender, isGlobal, pluginPacks }, payload);
  if (!hook) return undefined;
  const rules = featuresNamed(hook.features).flatMap((feature) => feature.rules?.[hook.event] ?? []);
  const output = hook.protocol.write(
    hook.event,
    await answer(hook, sender === owner ? rules : [...rules, adviseOwnInstall(sender)]),
  );
  return output && JSON.stringify(output);
}

export async function runHook([caller = "", ...args]: string[]): Promise<number> {
  try {
    if (!isClientId(caller)) return await (await import("./git.ts")).runGitHook(caller, args);
    const output = await answerClient(CLIENTS[caller], args);
    if (output) print(output);
    return Exit.done;
  } catch (error) {
    printError(`domestique: ${errorMessage(error)}`);
    // Our own fault must not stop an agent. A git check that did not run has not passed.
    return isClientId(caller) ? Exit.done : Exit.failed;
  }
}
