// Rewrites docs/job.schema.json: npx bun scripts/job-schema.ts && npm run format
import { writeFileSync } from "node:fs";
import { publishedJobSchema } from "../src/engine/sources/job/schema.ts";

writeFileSync(
  new URL("../docs/job.schema.json", import.meta.url),
  `${JSON.stringify(publishedJobSchema(), null, 2)}\n`,
);
