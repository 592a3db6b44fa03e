// Runs the rules that apply to a hook, and joins their replies.
import type { HookReply } from "../clients/hook-client.ts";
import { errorMessage } from "../platform/errors.ts";
import { printError } from "../platform/output.ts";
import type { Hook, HookRule } from "./hook.ts";

export async function answer(hook: Hook, rules: HookRule[]): Promise<HookReply> {
  // A stop is refused at most once in a row, and never while it only waits for a subagent.
  if (hook.event === "Stop" && (hook.wasRefused || hook.isWaiting)) return {};
  const replies: HookReply[] = [];
  for (const rule of rules) {
    try {
      replies.push((await rule(hook)) ?? {});
    } catch (error) {
      // One rule's fault leaves the others in force.
      printError(`domestique: ${errorMessage(error)}`);
    }
  }
  const all = (key: keyof HookReply): string | undefined =>
    [...new Set(replies.flatMap((reply) => reply[key] ?? []))].join("\n\n") || undefined;
  return { refusal: all("refusal"), context: all("context"), notice: all("notice") };
}
