import * as z from "zod";
import { jobSchema } from "./schema.ts";

/** What docs/job.schema.json holds. */
export function publishedJobSchema(): object {
  return z.toJSONSchema(jobSchema, { io: "input", target: "draft-7" });
}
