// Which pack needs which hook, and how a shell reaches the binary.
import type { HookEvent } from "../clients/hook-client.ts";

/** Every pack that has a client hook listens at the start, which is where a missing binary is reported. */
export const PACKS_BY_EVENT: Record<HookEvent, string[]> = {
  SessionStart: ["guard", "journal", "lead", "sprint", "fleet"],
  UserPromptSubmit: ["guard", "fleet"],
  PreToolUse: ["guard", "sprint", "fleet"],
  PostToolUse: ["guard", "lead", "sprint"],
  SubagentStart: ["guard"],
  SubagentStop: ["guard", "lead", "sprint"],
  Stop: ["guard", "journal", "lead", "sprint"],
};

export const GIT_HOOK_PACKS = { "pre-commit": "parity", "pre-push": "release-gate" } as const;
export type GitHook = keyof typeof GIT_HOOK_PACKS;
export type Obstacles = Partial<Record<GitHook, string>>;

/** A client or git that starts from a desktop icon may lack the installer's folder on its PATH. */
export const WIDER_PATH = 'PATH="$PATH:$HOME/.local/bin"';
