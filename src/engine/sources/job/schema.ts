// A job file. Its keys are public: a task is a `slice`, and the run's name is its `arc_id`.
import * as z from "zod";
import { EXECUTORS } from "../../../agents/executors.ts";
import { idSchema, pathsSchema, settingsSchema, textSchema } from "../../../project/config.ts";

const MAX_TASKS = 1000;

export const sliceSchema = z.strictObject({
  slice_id: idSchema,
  spec: textSchema.describe("The whole task, with its done-criteria"),
  files_in_scope: pathsSchema.optional().describe("Paths or globs that it may change; any by default"),
  forbidden_paths: pathsSchema.default([]).describe("Paths or globs that it must not change"),
  depends_on: z.array(idSchema).default([]).describe("Tasks that must land before it starts"),
  executor: z.enum(EXECUTORS).optional(),
  allow_noop: z.boolean().default(false).describe("Accept an empty change"),
  no_retry: z.boolean().default(false).describe("Give it one attempt only"),
});

export const jobSchema = settingsSchema
  .extend({
    $schema: z.string().optional(),
    arc_id: idSchema.describe("Names the run, and its branch domestique/<arc_id>"),
    main_repo: textSchema.optional().describe("The checkout to start from; the current folder by default"),
    slices: z.array(sliceSchema).max(MAX_TASKS),
  })
  .meta({ title: "domestique job" });

export type Slice = z.output<typeof sliceSchema>;
export type Job = z.output<typeof jobSchema>;

/** What docs/job.schema.json holds. */
export function publishedJobSchema(): object {
  return z.toJSONSchema(jobSchema, { io: "input", target: "draft-7" });
}
