// `domestique hook`: the one entry point for both clients and for git. It never exits 2, which clients read as "block".
import { readFileSync } from "node:fs";
import { CLIENT_IDS, CLIENTS } from "../clients/index.ts";
import { Exit, errorMessage } from "../platform/errors.ts";
import { print, printError } from "../platform/output.ts";
import { answer } from "./dispatch.ts";
import { readHook } from "./hook.ts";

export async function runHook([caller, ...args]: string[]): Promise<number> {
  const client = CLIENT_IDS.find((id) => id === caller);
  try {
    if (!client) return await (await import("./git-hook.ts")).runGitHook(caller, args);
    if (args.includes("--policy")) {
      const { missingPolicy } = await import("./policy.ts");
      const policy = await missingPolicy(CLIENTS[client], CLIENTS[client], process.cwd(), args.includes("--global"));
      if (policy) print(policy);
      return Exit.done;
    }
    const hook = readHook(client, args, readFileSync(0, "utf8"));
    const output = hook && (await answer(hook));
    if (output) print(JSON.stringify(output));
    return Exit.done;
  } catch (error) {
    printError(`domestique: ${errorMessage(error)}`);
    // Our own fault must not stop an agent. A git check that did not run has not passed.
    return client ? Exit.done : Exit.failed;
  }
}
