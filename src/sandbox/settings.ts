import { resolve } from "node:path";
import * as z from "zod";
import { expandHome } from "../platform/folders.ts";

const names = z.array(z.string().regex(/\S/, "must not be blank"));

/** The run settings that loosen the sandbox. They are the user's to give, and never a repo's config's. */
export const sandboxShape = {
  sandbox: z.enum(["on", "off"]).optional().describe("`off` runs agents and checks unconfined; on by default"),
  sandbox_network: z
    .enum(["private", "host", "none"])
    .optional()
    .describe("`host` lets checks reach the internet and local servers; `none` takes agents' commands offline too"),
  sandbox_read: names.optional().describe("More files or folders that sandboxed commands may read"),
  sandbox_write: names.optional().describe("More files or folders that sandboxed commands may write"),
  pass_env: names.optional().describe("Variables that sandboxed commands keep, though they look like credentials"),
};

export type SandboxSettings = z.output<z.ZodObject<typeof sandboxShape>> & {
  /** No user gives this. The engine sets it for a run that uses the forge: see forge-login.ts. */
  withholdsForgeLogin?: boolean;
};

/** A path as the user typed it, where no shell may have expanded the `~`. */
export function typedPath(path: string): string {
  return resolve(expandHome(path));
}
