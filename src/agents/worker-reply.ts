// A worker's reply: `DONE` or `NEEDS-DECISION: question` first, and `FOLLOW-UP: title` lines. Natural forms are understood.
import { itemsOf, type ReplyLine, replyLines, saysNothing, sectionsOf } from "./reply-lines.ts";

export interface WorkerReply {
  /** `blocked`: it says that it did not finish. `needs_decision`: it asks a person something. */
  status: "done" | "blocked" | "needs_decision";
  /** What stopped it, or its question with the options. */
  reason?: string;
  /** Its account of the work, without the status and the follow-ups. */
  summary: string;
  followUps: string[];
}

export const MAX_FOLLOW_UPS = 10;
const MAX_TEXT = 2000;

const END = "(?=\\s*(?:[^\\w\\s]|$))";
const DONE = new RegExp(`^(?:status\\W+)?(?:done|completed?)${END}[\\s.:!–—-]*`, "i");
const QUESTION = /^(?:status\W+)?(?:needs[ _-]decision|decision needed)\b/i;
/** Up to the word, which is part of the reason. */
const BLOCKED_STATUS = /^status\s*[:=–—-]\W*(?=blocked|partial|incomplete|unfinished|not |failed|stuck|in.progress)/i;
/** Without "Status:", only capitals count: "Blocked requests are now retried" is an account of finished work. */
const BLOCKED = /^(?=(?:BLOCKED|PARTIAL|INCOMPLETE|NOT DONE)\b|Blocked:)/;
const FOLLOW_UP = /^(?:follow[ _-]?ups?|side work)\s*(?::|$)/i;
const LABEL = /^(?:status|summary|files|checks|notes?|follow[ _-]?ups?|side work|needs[ _-]decision)\s*(?::|$)/i;
const GAVE_UP =
  /\b(?:I|we)(?: (?:was|were|am|have))? ?(?:could ?n[o']t|can ?n[o']t|can't|did ?n[o']t|(?:n[o']t able|unable) to|n[o']t) (?:finish|complete|proceed|continue)/i;
/** Only as the opening: further down, "I did not implement caching" marks the edge of finished work. */
const OPENS_WITH_FAILURE =
  /^(?:I|we) (?:could ?n[o']t|did ?n[o']t|was(?: un| ?n[o']t )able to) (?:implement|fix|solve|get)\b/i;
/** A question that ends finished work. */
const OFFER = /\b(?:would you like|(?:do you )?want me to|(?:shall|should) I also|anything else|any questions)\b/i;

function joined(section: ReplyLine[]): string {
  const lines = section.map(({ text, raw, isItem }) => (isItem ? raw.trim() : text));
  return lines.filter(Boolean).join("\n").slice(0, MAX_TEXT);
}

/** Only bullets follow a `FOLLOW-UP:` line. Other text below it is the account going on. */
function followUpLines([first, ...below]: ReplyLine[]): ReplyLine[] {
  if (first?.text) return [first];
  const filled = below.filter(({ text }) => text);
  const end = filled.findIndex(({ isItem }, index) => !isItem && index > 0);
  return end < 0 ? filled : filled.slice(0, end);
}

function statusOf(lines: ReplyLine[]): Pick<WorkerReply, "status" | "reason"> {
  const questions = sectionsOf(lines, QUESTION, LABEL).filter((section) => {
    const first = section.find(({ text }) => text);
    return !first || !saysNothing(first.text);
  });
  if (questions.length > 0)
    return { status: "needs_decision", reason: questions.map(joined).filter(Boolean).join("\n") || "see its log" };
  const [blocked] = [BLOCKED_STATUS, BLOCKED].flatMap((label) => sectionsOf(lines, label, LABEL));
  if (blocked) return { status: "blocked", reason: joined(blocked) };
  if (lines.some(({ text }, index) => DONE.test(text) && (index === 0 || /^status/i.test(text))))
    return { status: "done" };

  const last = lines.findLast(({ text, isItem }) => text && !isItem)?.text ?? "";
  const reason = joined(lines.slice(-20));
  if (last.endsWith("?") && !OFFER.test(last)) return { status: "needs_decision", reason };
  const texts = lines.map(({ text }) => text.replaceAll("’", "'")).filter(Boolean);
  const hasGivenUp = OPENS_WITH_FAILURE.test(texts[0] ?? "") || texts.some((text) => GAVE_UP.test(text));
  return hasGivenUp ? { status: "blocked", reason } : { status: "done" };
}

/** `prompt` is what the worker was given. A line echoed from it is not the worker's. */
export function readWorkerReply(reply: string, prompt = ""): WorkerReply {
  const echoes = new Set(prompt.split(/\r?\n/).filter((line) => line.trim() && !DONE.test(line.trim())));
  const own = reply.split(/\r?\n/).filter((line) => !echoes.has(line));
  const lines = replyLines(own.join("\n"));
  const listed = sectionsOf(lines, FOLLOW_UP, LABEL).flatMap(followUpLines);
  const isListed = new Set(listed.map(({ raw }) => raw));
  const account = lines.filter(({ text, raw }) => !isListed.has(raw) && !FOLLOW_UP.test(text) && !QUESTION.test(text));
  const summary = account.map(({ text, raw }) => (DONE.test(text) ? text.replace(DONE, "") : raw)).join("\n");
  const followUps = listed.flatMap((line) => itemsOf([line]));
  return {
    ...statusOf(lines.filter(({ raw }) => !isListed.has(raw))),
    summary: summary
      .replace(/\n{3,}/g, "\n\n")
      .trim()
      .slice(0, MAX_TEXT),
    followUps: [...new Set(followUps)].slice(0, MAX_FOLLOW_UPS),
  };
}
