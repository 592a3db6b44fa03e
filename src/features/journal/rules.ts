import { lstatSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import type { HookReply } from "../../clients/hook-client.ts";
import { fingerprint } from "../../git/fingerprint.ts";
import { claimTopic, type Hook } from "../../hooks/hook.ts";
import { decode, plain } from "../../text/bytes.ts";
import { TRACKER_PATHS } from "../../trackers/index.ts";

const FOLDER = "sessions";
const UNWATCHED = { paths: [FOLDER], names: TRACKER_PATHS };
const NEW_JOURNAL = `${FOLDER}/YYYY-MM-DD-HHMM-<slug>.md, from the template in ${FOLDER}/README.md`;
const MAX_READ_BYTES = 4 * 1024 * 1024;
const MAX_QUOTED_CHARACTERS = 2000;
/** A session continues a recent journal, and looking at every one would make a stop slower with each. */
const RECENT_JOURNALS = 30;

/** Latest first. The name decides, since a clone or a new work tree resets every file's time. */
function journals(root: string, count: number): string[] {
  if (!statSync(join(root, FOLDER), { throwIfNoEntry: false })?.isDirectory()) return [];
  const names = readdirSync(join(root, FOLDER)).filter((name) => /^\d{4}-\d\d-\d\d.*\.md$/i.test(name));
  return names
    .sort()
    .slice(-count)
    .reverse()
    .map((name) => `${FOLDER}/${name}`);
}

/** The text under the heading that starts with `title`, as far as the next heading of its rank. */
function section(path: string, title: string): string {
  const stats = lstatSync(path);
  if (!stats.isFile() || stats.size > MAX_READ_BYTES) return "";
  const sections = decode(plain(readFileSync(path, "latin1")))
    .replaceAll("\u00a0", " ")
    .split(/^##[ \t]+/m);
  const found = sections.findLast((text) => text.toLowerCase().startsWith(title));
  return found?.replace(/.*/, "").trim().slice(0, MAX_QUOTED_CHARACTERS) ?? "";
}

function pointer(root: string): string {
  const [latest] = journals(root, 1);
  if (!latest) return `domestique: there is no journal yet. Once the intent is clear, start ${NEW_JOURNAL}.`;
  const next = section(join(root, latest), "next step");
  const advice = `domestique: the latest journal is ${latest}. Read it before you act, then continue it, or start a new one for new work.`;
  return next ? `${advice}\nIt gives this next step:\n${next}` : advice;
}

function reminder(root: string, latest: string | undefined): string {
  const fact = "domestique: the repo changed in this session, but no journal did.";
  if (!latest) return `${fact} Start ${NEW_JOURNAL}, then finish.`;
  const [plan = ""] = section(join(root, latest), "live plan pointer").split("\n");
  const what = /^(?:<?none>?)?$/i.test(plan.trim())
    ? "its milestones, decisions, files touched, where we are now and the next step"
    : "a one-line milestone that cites its plan, and the next step";
  return `${fact} Update ${latest} with ${what}, or start a new journal if this was other work. Then finish.`;
}

export function pointAtJournal(hook: Hook): HookReply | undefined {
  return claimTopic("journal", hook) ? { context: pointer(hook.project.root) } : undefined;
}

/** A session that is resumed or compacted keeps the state that it first found. */
export function recordStartFingerprint({ session, project: { root } }: Hook): undefined {
  if (!session.read("journal-found")) session.claim("journal-found", fingerprint(root, UNWATCHED));
}

export function remindOfJournal({ session, project: { root } }: Hook): HookReply | undefined {
  const startedAt = session.writtenAt("journal-found");
  if (startedAt === undefined || session.read("journal-reminded") !== undefined) return undefined;
  if (fingerprint(root, UNWATCHED) === session.read("journal-found")) return undefined;
  const recent = journals(root, RECENT_JOURNALS);
  const isUpdated = (journal: string): boolean => {
    const { mtimeMs, ctimeMs } = lstatSync(join(root, journal));
    return Math.min(mtimeMs, ctimeMs) > startedAt;
  };
  if (recent.some(isUpdated) || !session.claim("journal-reminded")) return undefined;
  return { refusal: reminder(root, recent[0]) };
}
