// A run's settings: the keys that a config file, a job and the flags share, and the config files themselves.

import { join, relative } from "node:path";
import { parseDocument } from "yaml";
import * as z from "zod";
import type { EndpointScope } from "../clients/headless-endpoint.ts";
import { CLIENT_IDS } from "../clients/index.ts";
import { ancestors, clonePath, findRepository, type Repository } from "../git/repository.ts";
import { Exit, UserError } from "../platform/errors.ts";
import { readIfExists } from "../platform/files.ts";
import { type SandboxSettings, sandboxShape } from "../sandbox/settings.ts";
import { yamlErrors } from "../text/yaml-errors.ts";
import { inFolder } from "./stacks/commands.ts";

export const CONFIG_PATH = ".domestique/config.yaml";

export function isConfigPath(path: string): boolean {
  return `/${path.replace(/yml$/, "yaml")}`.endsWith(`/${CONFIG_PATH}`);
}

const executor = z.enum([...CLIENT_IDS, "command"]);
export const textSchema = z.string().regex(/\S/, "must not be blank");
/** Flags and some job files give numbers as text. */
const numeric = (schema: z.ZodNumber): z.ZodType<number> =>
  z.preprocess((value) => (typeof value === "string" && value.trim() ? Number(value) : value), schema);
const seconds = numeric(z.number().positive());
const calls = numeric(z.int().min(0));

/** An id becomes part of a branch's name and of a folder's. */
export const idSchema: z.ZodType<string> = z.preprocess(
  (value) => (typeof value === "number" ? String(value) : value),
  z
    .string()
    .regex(
      /^(?!.*(?:\.\.|\.lock$|\.$))[A-Za-z0-9_][\w.-]{0,99}$/,
      'use up to 100 letters, digits, "_", "-" and single dots, starting with a letter or digit and not ending in "." or ".lock"',
    ),
);

export const pathsSchema = z.array(
  textSchema
    .max(1000)
    .regex(
      /^(?![/!]|~\/)(?!(?:.*\/)?\.\.(?:\/|$))[^\\]*$/,
      'use a path or glob inside the repo, with "/" and no ".." or "!"',
    ),
);

/** A key is also a flag: `max_calls` is `--max-calls`. `allowed_commands` and `max_codex_calls` have none. */
export const settingsSchema = z.strictObject({
  arc_id: idSchema.optional().describe("Names the run, and its branch domestique/<arc_id>"),
  executor: executor.optional().describe("Who writes the code"),
  worker_command: textSchema.optional().describe("The worker, for the executor `command`"),
  reviewer: z
    .enum([...executor.options, "none"])
    .optional()
    .describe("Who reviews each task"),
  reviewer_command: textSchema.optional().describe("The reviewer, for the reviewer `command`"),
  setup_command: z.string().optional().describe("Prepares a checkout; detected by default, and empty for none"),
  check_command: z
    .string()
    .optional()
    .describe("Must pass on each task's result; detected by default, and empty for none"),
  lint_command: z
    .string()
    .optional()
    .describe("Must pass too, if it does at the start; detected by default, and empty for none"),
  oracle_command: z
    .string()
    .optional()
    .describe("The suite, which must pass on the whole branch; the check by default"),
  mutate: z.boolean().optional().describe("Try mutants of every change, and not only of a new API"),
  keep: pathsSchema.optional().describe("Folders of build output that a checkout keeps between tasks"),
  store_limit_mb: numeric(z.number().min(0))
    .optional()
    .describe("The size limit of the store of installed dependencies; 10240 by default"),
  allowed_commands: z.array(textSchema).optional().describe("Has no effect: agents may run anything in the sandbox"),
  max_workers: numeric(z.int().min(1).max(64)).optional().describe("Tasks in flight at once; 4 by default"),
  max_attempts: numeric(z.int().min(1).max(20))
    .optional()
    .describe("Attempts at each task before it is parked; 2 by default"),
  max_calls: calls.optional().describe("The most model launches, over all invocations of the run"),
  max_codex_calls: calls.optional().describe("The most launches of workers, over all invocations of the run"),
  max_cost: numeric(z.number().positive()).optional().describe("The most that the run may cost, in US dollars"),
  until: textSchema.optional().describe("When to stop, as a duration such as 8h or a time such as 07:00"),
  max_wait_sec: numeric(z.number().min(0)).optional().describe("The longest wait for a limit or an outage to pass"),
  backoff_sec: seconds.optional().describe("The first pause after a limit or an outage"),
  keep_going: z.boolean().optional().describe("Go on with other tasks when one is stuck"),
  review_bots: z.array(textSchema).optional().describe("The bots whose review comments --from-pr takes up"),
  on_finish: textSchema.optional().describe("A command to run when the run ends"),
  timeout_sec: seconds.optional().describe("The limit for one launch; 1800 by default"),
  oracle_timeout_sec: seconds.optional().describe("The limit for a setup, a check or the suite; 600 by default"),
  claude_model: textSchema.optional().describe("The model of this client's workers, in place of the routing table's"),
  claude_effort: textSchema.optional().describe("Their effort"),
  codex_model: textSchema.optional().describe("The model of this client's workers, in place of the routing table's"),
  codex_effort: textSchema.optional().describe("Their effort"),
  ...sandboxShape,
});

export type RunSettings = z.output<typeof settingsSchema> & SandboxSettings;

/** No flag or job can accept an endpoint, since a job file may be committed too. */
const configSchema = settingsSchema.omit({ arc_id: true }).extend({ accept_endpoints: z.array(textSchema).optional() });
/** These loosen the sandbox, or run a program outside it. The repo may be a stranger's, so its config cannot set them. */
const PERSONAL_KEYS = [
  ...Object.keys(sandboxShape),
  "worker_command",
  "reviewer_command",
  "on_finish",
  "accept_endpoints",
];
const TIGHTENING: Record<string, unknown> = { sandbox: "on", sandbox_network: "none" };
const PROJECT_COMMANDS = ["setup_command", "check_command", "lint_command", "oracle_command"] as const;

/** Gives a file's text by its full path, or undefined if there is none. */
type ReadFile = (path: string) => string | undefined;

function readConfigFile(path: string, read: ReadFile = readIfExists): z.output<typeof configSchema> | undefined {
  const text = read(path) ?? read(path.replace(/yaml$/, "yml"));
  if (text === undefined) return undefined;
  const invalid = (problems: string[]): UserError =>
    new UserError(`${path} is not valid. Correct this:${problems.map((it) => `\n  - ${it}`).join("")}`, Exit.usage);
  if (/[\0\ufffd]/.test(text)) throw invalid(["it is not UTF-8 text. Save it as UTF-8"]);
  const document = parseDocument(text.replace(/\r(?!\n)/g, "\n"), { merge: true });
  const errors = yamlErrors(document);
  if (errors.length > 0) throw invalid(errors.map(({ message }) => message.replace(/:\n.*/s, "")));
  // A key with no value is not set.
  const value = document.toJS({ reviver: (_, inner) => inner ?? undefined });
  const { data, error } = configSchema.safeParse(value ?? {});
  if (error) throw invalid(error.issues.map((it) => [it.path.join("."), it.message].filter(Boolean).join(": ")));
  return data;
}

/** The nearest config above `folder`. A package's own config has commands for the package's folder. */
function readProjectConfig(repo: Repository, folder: string, read?: ReadFile): RunSettings {
  for (const owner of ancestors(folder, repo.top)) {
    const config = readConfigFile(join(owner, CONFIG_PATH), read);
    if (!config) continue;
    const refused = Object.entries(config).filter(
      ([key, value]) => PERSONAL_KEYS.includes(key) && value !== TIGHTENING[key],
    );
    if (refused.length > 0) {
      throw new UserError(
        `${join(owner, CONFIG_PATH)} sets ${refused.map(([key]) => key).join(", ")}. A repo's config cannot loosen the sandbox, run a program outside it or accept an endpoint. Move that to your own ${personalConfigPath(repo)}.`,
        Exit.usage,
      );
    }
    const prefix = relative(repo.top, owner);
    for (const key of PROJECT_COMMANDS) if (config[key]) config[key] = inFolder(prefix, config[key]);
    if (config.keep) config.keep = config.keep.map((path) => join(prefix, path));
    return config;
  }
  return {};
}

export function personalConfigPath(repo: Repository): string {
  return clonePath(repo, "config.yaml");
}

/** For an agent that the user starts from `folder`. */
export function endpointScope(folder: string): EndpointScope {
  const repo = findRepository(folder);
  const acceptIn = repo ? personalConfigPath(repo) : "";
  return { folder, acceptIn, accepted: (repo && readConfigFile(acceptIn)?.accept_endpoints) ?? [] };
}

/** Later layers win. */
export function mergeSettings<Settings extends RunSettings>(...layers: [...RunSettings[], Settings]): Settings {
  const merged: RunSettings = {};
  for (const layer of layers) {
    // `--reviewer-command` is enough to choose `command`, also over a config that names a client.
    if (layer.worker_command) delete merged.executor;
    if (layer.reviewer_command) delete merged.reviewer;
    Object.assign(merged, Object.fromEntries(Object.entries(layer).filter(([, value]) => value !== undefined)));
  }
  return merged as Settings;
}

/** `given`, which holds a job's keys and the flags, over the user's own config, over the repo's, which `read` reads. */
export function withConfig<Settings extends RunSettings>(
  repo: Repository,
  folder: string,
  given: Settings,
  read?: ReadFile,
): Settings {
  const { accept_endpoints: _, ...personal } = readConfigFile(personalConfigPath(repo)) ?? {};
  return mergeSettings(readProjectConfig(repo, folder, read), personal, given);
}
