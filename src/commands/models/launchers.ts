import type { Client } from "../../clients/client.ts";
import { UserError } from "../../platform/errors.ts";
import { handOverTo } from "../../platform/hand-over.ts";
import { findProgram } from "../../platform/programs.ts";

export function launchClient({ program, title }: Client, model: string, passed: string[]): Promise<number> {
  const path = findProgram(program);
  if (!path) throw new UserError(`\`${program}\` is not on PATH. Install ${title}, and run this again.`);
  return handOverTo(path, ["--model", model, ...passed]);
}
