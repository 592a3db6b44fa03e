import * as z from "zod";
import { CLIENT_IDS } from "../../clients/client.ts";

export const EXECUTORS = [...CLIENT_IDS, "command"] as const;
export type Executor = (typeof EXECUTORS)[number];

const MAX_SLICES = 1000;

const executor = z.enum(EXECUTORS);
const text = z.string().regex(/\S/, "must not be blank");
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

const paths = z.array(
  text
    .max(1000)
    .regex(
      /^(?![/!]|~\/)(?!(?:.*\/)?\.\.(?:\/|$))[^\\]*$/,
      'use a path or glob inside the repo, with "/" and no ".." or "!"',
    ),
);

/** The keys that a flag of the same name can stand in for. */
export const settingsSchema = z.strictObject({
  arc_id: idSchema.optional().describe("Names the run, and its branch domestique/<arc_id>"),
  executor: executor.optional().describe("Who writes the code"),
  worker_command: text.optional().describe("The worker, for the executor `command`"),
  reviewer: executor.optional().describe("Who reviews each task"),
  reviewer_command: text.optional().describe("The reviewer, for the reviewer `command`"),
  setup_command: text.optional().describe("Installs dependencies in a fresh worktree"),
  check_command: text.optional().describe("Must pass on each task's result"),
  oracle_command: text.optional().describe("Must pass on a clean checkout of the combined result"),
  allowed_commands: z.array(text).optional().describe("More shell commands that Claude workers may run"),
  max_workers: numeric(z.int().min(1).max(64)).optional().describe("Tasks in flight at once; 4 by default"),
  max_calls: calls.optional().describe("The most model launches, over all runs of the arc"),
  max_codex_calls: calls.optional().describe("Another name for max_calls"),
  timeout_sec: seconds.optional().describe("The limit for one launch; 1800 by default"),
  oracle_timeout_sec: seconds.optional().describe("The limit for a setup, check or oracle; 600 by default"),
  claude_model: text.optional().describe("The model of Claude workers, in place of the routing table's"),
  claude_effort: text.optional().describe("Their effort"),
  codex_model: text.optional().describe("The model of Codex workers, in place of the routing table's"),
  codex_effort: text.optional().describe("Their effort"),
});

export const sliceSchema = z.strictObject({
  slice_id: idSchema,
  spec: text.describe("The whole task, with its done-criteria"),
  files_in_scope: paths.default([]).describe("Paths or globs that it may change"),
  forbidden_paths: paths.default([]).describe("Paths or globs that it must not change"),
  depends_on: z.array(idSchema).default([]).describe("Slices whose results it starts from"),
  executor: executor.optional(),
  allow_noop: z.boolean().default(false).describe("Accept an empty change"),
  no_retry: z.boolean().default(false).describe("Give it one attempt, not two"),
});

export const jobSchema = settingsSchema
  .extend({
    $schema: z.string().optional(),
    arc_id: idSchema.describe("Names the run, and its branch domestique/<arc_id>"),
    main_repo: text.optional().describe("The checkout to start from; the current folder by default"),
    slices: z.array(sliceSchema).max(MAX_SLICES),
  })
  .meta({ title: "domestique job" });

export type Settings = z.output<typeof settingsSchema>;
export type Slice = z.output<typeof sliceSchema>;
export type Job = z.output<typeof jobSchema>;
