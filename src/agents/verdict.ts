import * as z from "zod";

const findingSchema = z.object({
  summary: z.string().describe("What is wrong, and what would put it right"),
  file: z.string().nullable().default(null),
  line: z.number().nullable().default(null),
});

/** A reviewer's answer. Nothing else counts as one: a PASS in prose passes nothing. */
export const verdictSchema = z.object({
  verdict: z.enum(["PASS", "FAIL", "NEEDS-WORK"]),
  findings: z.array(findingSchema).default([]),
});

export type Verdict = z.output<typeof verdictSchema>;

/** Whether the reply that a PASS was read from also gives another verdict. */
export function isContradicted({ verdict }: Verdict, reply: string): boolean {
  return verdict === "PASS" && /"verdict"\s*:\s*"(?:FAIL|NEEDS-WORK)"/i.test(reply);
}

export function describeFinding({ summary, file, line }: Verdict["findings"][number]): string {
  return file ? `${file}${line ? `:${line}` : ""}: ${summary}` : summary;
}
