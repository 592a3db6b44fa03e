import { detectTestCommand } from "../../project/stacks/detect.ts";
import { repositoryAt } from "../git/repo.ts";
import type { Settings } from "../job/schema.ts";

/** For a source that has no job file to name its commands. */
export function detectedCommands(folder: string, settings: Settings): { check?: string; oracle?: string } {
  const check = settings.check_command ?? detectTestCommand(repositoryAt(folder).top) ?? settings.oracle_command;
  return { check, oracle: settings.oracle_command ?? check };
}
