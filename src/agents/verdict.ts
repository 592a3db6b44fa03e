// A judge's answer. Natural forms of it are understood, and an unclear one is never a PASS.
import * as z from "zod";
import { type AnswerFormat, type AnswerReading, jsonObjectsIn } from "./answer.ts";
import { itemsOf, type ReplyLine, replyLines, saysNothing, sectionsOf } from "./reply-lines.ts";

const findingSchema = z.object({
  summary: z.string().describe("What is wrong, and what would put it right"),
  file: z.string().nullable().default(null),
  line: z.number().nullable().default(null),
});

/** The verdict comes last, so that a model gives its evidence before it decides. */
export const verdictSchema = z.object({
  evidence: z.string().default("").describe("What you checked or ran, and what it showed"),
  findings: z.array(findingSchema).default([]).describe("What must be put right first. A PASS has none"),
  risks: z.array(z.string()).default([]).describe("What is worth a follow-up, and does not block"),
  verdict: z.enum(["PASS", "FAIL", "NEEDS-WORK"]),
});

export type Verdict = z.output<typeof verdictSchema>;
export type ReviewFinding = Verdict["findings"][number];
type VerdictWord = Verdict["verdict"];

const WORD = "pass(?:ed)?|fail(?:ed)?|needs[ _-]?work";
const LABEL = "(?:(?:my|the|final|overall|review) )*(?:verdict|result)";
/** `PASS`, `Verdict: FAIL` or `NEEDS-WORK: no test`. Not `PASS src/a.test.js`, which is a test runner's. */
const VERDICT_LINE = new RegExp(
  `^(?<label>${LABEL}(?: is)?[\\s:=–—-]+)?\\W?(?<word>${WORD})[\`"'\\]]?(?<rest>\\s*(?:[^\\w\\s/].*)?)$`,
  "i",
);
/** "PASS, once the test is added" and "PASS / FAIL" are no PASS. */
const CONDITION =
  /\?|\||\b(?:but|if|once|unless|except|however|provided|assuming|pending|until|after|although|though|apart from|subject to|conditional\w*|not|cannot|unable|unverified|FAIL|needs[ _-]?work)\b|n't\b/i;
const SECTION = /^(?:evidence|criteria|checks|findings?|issues|problems|risks?|notes?|summary|verdict)\s*(?::|$)/i;
const PLACE = /^`?(?<file>[\w@./-]+\.\w+|[\w@.-]+\/[\w@./-]+):(?<line>\d+)(?:[-–:]\d+)?`?[\s:,–—-]*(?<summary>.+)/s;

function wordOf(value: unknown): VerdictWord | undefined {
  const word = new RegExp(`^\\W*(${WORD})\\W*$`, "i").exec(String(value))?.[1]?.toUpperCase();
  return word?.startsWith("N") ? "NEEDS-WORK" : (word?.slice(0, 4) as VerdictWord | undefined);
}

function textOf(value: unknown): string {
  if (typeof value !== "object" || value === null) return String(value ?? "").trim();
  return Object.values(value)
    .map(textOf)
    .filter(Boolean)
    .join(Array.isArray(value) ? "\n" : ": ");
}

function findingOf(value: unknown): ReviewFinding {
  const plain = typeof value === "object" ? value : (PLACE.exec(String(value))?.groups ?? { summary: value });
  const { file, path, line, ...said } = { ...plain } as Record<string, unknown>;
  const place = textOf(file ?? path) || null;
  return { summary: textOf(said), file: place, line: Number.parseInt(String(line), 10) || null };
}

function findingsOf(values: unknown): ReviewFinding[] {
  return [values ?? []]
    .flat()
    .map(findingOf)
    .filter(({ summary }) => !saysNothing(summary));
}

/** Undefined for an object that is not a verdict. Its `verdict` is undefined if the word is none of ours. */
function fromObject(object: Record<string, unknown>): Partial<Verdict> | undefined {
  const fields = Object.fromEntries(Object.entries(object).map(([key, value]) => [key.toLowerCase(), value]));
  if (!("verdict" in fields)) return undefined;
  return {
    evidence: textOf(fields.evidence ?? fields.checks ?? fields.reason ?? fields.summary),
    findings: findingsOf([fields.findings ?? [], fields.issues ?? []].flat()),
    risks: [fields.risks ?? []]
      .flat()
      .map(textOf)
      .filter((risk) => !saysNothing(risk)),
    verdict: wordOf(fields.verdict),
  };
}

/** A verdict counts under a label, or on the first or last line. Elsewhere it is the result of one check. */
function fromProse(lines: ReplyLine[]): Partial<Verdict>[] {
  const filled = lines.filter(({ text }) => text);
  const section = (label: RegExp): string[] => sectionsOf(lines, label, SECTION).flatMap(itemsOf);
  const stated = filled.flatMap((line, index) => {
    const { label = "", word, rest = "" } = VERDICT_LINE.exec(line.text)?.groups ?? {};
    const isLabelled = /verdict/i.test(label) || /^verdict:?$/i.test(filled[index - 1]?.text ?? "");
    const isAlone = !line.isItem && !/\w/.test(rest);
    const verdict = wordOf(word);
    // A rejection on a line of its own counts anywhere, so that it is never outvoted by a test runner's "PASS".
    const counts = isLabelled || index === 0 || (isAlone && (verdict !== "PASS" || index === filled.length - 1));
    return verdict && counts ? [{ line, verdict, rest: rest.replace(/^\W+/, ""), isHedged: CONDITION.test(rest) }] : [];
  });
  const isStated = (text: string): boolean => stated.some(({ line }) => line.text === text);
  const listed = section(/^(?:findings?|issues|problems)\s*(?::|$)/i).filter((text) => !isStated(text));
  const risks = section(/^risks?\s*(?::|$)/i).filter((text) => !isStated(text));
  const others = itemsOf(lines.filter(({ text }) => !isStated(text) && !/^verdict:?$/i.test(text)));
  return stated.slice(0, 20).map(({ verdict, rest, isHedged }) => {
    const said = [rest, ...others].filter((text) => text && !risks.some((risk) => text.endsWith(risk)));
    return {
      evidence: said.join("\n"),
      findings: findingsOf(
        listed.length > 0 || verdict === "PASS"
          ? listed
          : said.filter((text) => !SECTION.test(text) || !saysNothing(text.replace(SECTION, ""))),
      ),
      risks,
      verdict: verdict === "PASS" && isHedged ? undefined : verdict,
    };
  });
}

/** A labelled verdict in other words than ours, or a change of mind such as "Actually, FAIL: it drops rows." */
function castsDoubt({ text }: ReplyLine): boolean {
  const isReworded = /^(?:\w+ ){0,2}verdict\s*:\s*\S/i.test(text) && !VERDICT_LINE.test(text) && !/:\s*\{/.test(text);
  return isReworded || /^(?:[A-Za-z ]{1,30}, )?(?:FAIL|NEEDS[ _-]WORK)[:.]/.test(text);
}

/** Reads JSON, bare, fenced or amid prose, and prose with the verdict on a line of its own. */
export function readVerdict(reply: string): AnswerReading<Verdict> {
  const inJson = jsonObjectsIn(reply).flatMap((object) => fromObject(object) ?? []);
  const lines = replyLines(reply);
  const all = [...fromProse(lines), ...inJson];
  const last = all.at(-1);
  if (!last) return { problem: "the answer gives no verdict: PASS, NEEDS-WORK or FAIL" };
  // A rejection in JSON that does not parse still contradicts a PASS.
  const mentioned = [...reply.matchAll(new RegExp(`"verdict"\\s*:\\s*"(${WORD})"`, "gi"))].map(([, word]) =>
    wordOf(word),
  );
  const words = [...all.map(({ verdict }) => verdict), ...mentioned, ...lines.filter(castsDoubt).map(() => undefined)];
  if (!last.verdict || (last.verdict === "PASS" && words.includes(undefined)))
    return { problem: "the answer's verdict is unclear: it must be a plain PASS, NEEDS-WORK or FAIL" };
  if (last.verdict === "PASS" && words.some((word) => word !== "PASS"))
    return { problem: "the answer gives two verdicts that differ" };

  const { evidence = "", findings = [], risks = [] } = last;
  if (last.verdict === "PASS")
    return { answer: { evidence, findings, risks, verdict: findings.length > 0 ? "NEEDS-WORK" : "PASS" } };
  const reasons = findings.length > 0 ? findings : findingsOf([inJson.length > 0 ? evidence : "", ...risks]);
  if (reasons.length === 0) return { problem: `the answer is ${last.verdict}, but gives no finding` };
  return { answer: { evidence, findings: reasons, risks, verdict: last.verdict } };
}

export const VERDICT_FORMAT: AnswerFormat<Verdict> = { schema: verdictSchema, read: readVerdict };

export function describeFinding({ summary, file, line }: ReviewFinding): string {
  return file ? `${file}${line ? `:${line}` : ""}: ${summary}` : summary;
}
