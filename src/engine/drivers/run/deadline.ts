import { Exit, UserError } from "../../../platform/errors.ts";

const UNIT_MS: Record<string, number> = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000 };
const DURATION_PART = /(\d+(?:\.\d+)?) *([dhms])(?:ays?|ours?|rs?|in(?:ute)?s?|ec(?:ond)?s?)? */g;
const CLOCK_TIME = /^(\d{1,2})(?::([0-5]\d))? *(am|pm)?$/;

function afterDuration(text: string, now: number): number | undefined {
  if (text.replace(DURATION_PART, "") !== "") return undefined;
  const parts = [...text.matchAll(DURATION_PART)];
  const length = parts.reduce((sum, [, count, unit = ""]) => sum + Number(count) * (UNIT_MS[unit] ?? 0), 0);
  return length > 0 ? now + length : undefined;
}

function nextClockTime(text: string, now: number): number | undefined {
  const [, hour, minute, half] = CLOCK_TIME.exec(text) ?? [];
  // A bare number could be either.
  if (!(minute || half) || Number(hour) > (half ? 12 : 23)) return undefined;
  const time = new Date(now);
  time.setHours(half ? (Number(hour) % 12) + (half === "pm" ? 12 : 0) : Number(hour), Number(minute ?? 0), 0, 0);
  if (time.getTime() <= now) time.setDate(time.getDate() + 1);
  return time.getTime();
}

/** Reads `8h`, `1h30m`, or the next `07:00` or `7am` in local time, as epoch milliseconds. */
export function parseDeadline(until: string, now = Date.now()): number {
  const text = until.trim().toLowerCase();
  const deadline = nextClockTime(text, now) ?? afterDuration(text, now);
  if (deadline !== undefined) return deadline;
  throw new UserError(
    `--until takes a length of time, such as 8h or 90m, or a time of day, such as 07:00. "${until}" is neither.`,
    Exit.usage,
  );
}
