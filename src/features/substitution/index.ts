import type { HookRule } from "../../hooks/hook.ts";
import { deliverReports } from "../../hooks/reports.ts";
import type { Feature } from "../feature.ts";

const noteSubstitution: HookRule = async (hook) =>
  hook.call?.kind === "shell" ? undefined : (await import("./rules.ts")).noteSubstitution(hook);

export const substitution: Feature = {
  rules: { PostToolUse: [noteSubstitution, deliverReports], SubagentStop: [noteSubstitution], Stop: [deliverReports] },
};
