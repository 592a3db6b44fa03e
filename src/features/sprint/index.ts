import type { HookRule } from "../../hooks/hook.ts";
import type { Feature } from "../feature.ts";

const denyPush: HookRule = async (hook) =>
  hook.call?.kind === "shell" ? (await import("./rules.ts")).denyPushDuringSprint(hook) : undefined;

export const sprint: Feature = { rules: { PreToolUse: [denyPush] } };
