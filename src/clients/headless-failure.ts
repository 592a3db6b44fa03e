// Why an agent gave no answer. Clients report an API's errors as prose, so this reads their words and the HTTP status.

/**
 * - `login`, `billing`, `model` (the API refused it) and `sandbox` need a person, and would fail every other task too.
 * - `rate_limit`, `usage_limit`, `overloaded` and `network` pass with time.
 * - The rest concern one launch. With `answer`, the model ran but gave nothing usable.
 */
export type FailureKind =
  | ("login" | "billing" | "model" | "sandbox")
  | ("rate_limit" | "usage_limit" | "overloaded" | "network")
  | ("prompt_too_long" | "timeout" | "aborted" | "answer" | "crash");

export interface AgentFailure {
  kind: FailureKind;
  message: string;
  /** When the limit ends, in milliseconds since the epoch, if the API said. */
  retryAt?: number;
}

export function isTemporary({ kind }: AgentFailure): boolean {
  return ["rate_limit", "usage_limit", "overloaded", "network"].includes(kind);
}

export function needsPerson({ kind }: AgentFailure): boolean {
  return ["login", "billing", "model", "sandbox"].includes(kind);
}

/** The first that matches applies. Words come before statuses, since a 429 or a 400 can be any of several things. */
const SIGNS: [FailureKind, RegExp][] = [
  ["sandbox", /\bbwrap: |sandbox (?:helper failed|required but unavailable)/i],
  [
    "prompt_too_long",
    /(?:prompt|input) (?:is|as) too long|context.(?:window|length)|request.too.large|prompt token count/i,
  ],
  ["usage_limit", /usage.limit|(?:hit|reached) your (?!rate)[\w -]{0,20}limit|(?:hour|daily|weekly|session) limit/i],
  [
    "billing",
    /credit balance|insufficient.(?:quota|credit|balance|funds)|quota exceeded\. check|exceeded your current quota|no quota|out of credits|spend(?:ing)?.(?:limit|cap)|HTTP 402/i,
  ],
  ["login", /HTTP 401/],
  ["rate_limit", /HTTP 429|rate.limit|too many requests|per min|please wait/i],
  ["overloaded", /HTTP (?:408|5\d\d)|overloaded|high demand|at capacity|service unavailable|internal server error/i],
  [
    "login",
    /unauthorized|not logged in|\/login|authenticat|api key|missing environment variable|(?:sign|log) in again/i,
  ],
  [
    "model",
    /model_not_found|\bmodel\b.*(?:not (?:be )?(?:found|exist|supported|available)|access)|(?:unknown|invalid|unsupported) model/i,
  ],
  ["login", /HTTP 403/],
  ["prompt_too_long", /HTTP 413/],
  [
    "network",
    /connection ?(?:error|failed|refused|reset|closed|lost)|(?:unable to|cannot|can't|could not) (?:connect|reach)|E(?:CONN[A-Z]+|NOTFOUND|AI_AGAIN|TIMEDOUT|NETUNREACH)|error sending request|stream disconnected|fetch failed|request timed out|network error/i,
  ],
];

export function apiFailure(said: string, status?: number | null, now = Date.now()): AgentFailure {
  const message = status && !said.includes(String(status)) ? `${said} (HTTP ${status})` : said;
  const code = status ?? /(?:status|HTTP|API Error):? (?:code )?(\d{3})\b/i.exec(said)?.[1];
  const kind = SIGNS.find(([, sign]) => sign.test(`${said} HTTP ${code}`))?.[0] ?? "crash";
  const failure = { kind, message };
  return isTemporary(failure) ? { ...failure, retryAt: delayedTime(said, now) ?? clockTime(said, now) } : failure;
}

const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const DAY_MS = 86_400_000;

/** "try again in 2 hours 5 minutes", "retry after 1.5s". */
function delayedTime(text: string, now: number): number | undefined {
  const span = /(?:again|resets?|retry) (?:in|after) ((?:[\d.]+ ?[a-z]+(?:,| and)? ?)+)/i.exec(text)?.[1] ?? "";
  const parts = [...span.toLowerCase().matchAll(/([\d.]+) ?(ms|[smhd])/g)];
  const delay = parts.reduce((sum, [, count, unit = ""]) => sum + Number(count) * (UNIT_MS[unit] ?? 0), 0);
  return delay > 0 ? now + delay : undefined;
}

/** What the clocks of a time zone show at `time`, as if that were UTC. An unknown zone is taken for the local one. */
function wallClock(time: number, timeZone?: string): number {
  try {
    return Date.parse(`${new Date(time).toLocaleString("sv", { timeZone }).replace(" ", "T")}Z`);
  } catch {
    return wallClock(time);
  }
}

const CLOCK_TIME =
  /(?:resets|again at|resets? (?:at|on)) (?:(?<month>[A-Z][a-z]{2})[a-z]* (?<day>\d+)[a-z]*,? (?:(?<year>\d{4}),? )?(?:at )?)?(?<hour>\d\d?)(?::(?<minute>\d\d))? ?(?<half>[ap]m)?(?: \((?<zone>[\w/+-]+)\))?/i;

/** "resets 3am (UTC)", "resets Jan 5, 3:30pm (Europe/London)", "try again at Jan 5th, 2027 3:05 PM". */
function clockTime(text: string, now: number): number | undefined {
  const stamp = /\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-]\d\d:\d\d)/.exec(text)?.[0];
  if (stamp) return Date.parse(stamp) || undefined;
  const { month, day, year, hour, minute, half, zone } = CLOCK_TIME.exec(text)?.groups ?? {};
  if (!half && !minute) return undefined;
  const today = wallClock(now, zone);
  const dateIn = (inYear: number | string): number => Date.parse(`${month} ${day}, ${inYear} UTC`);
  const thisYear = new Date(today).getUTCFullYear();
  const hours = half ? (Number(hour) % 12) + (/p/i.test(half) ? 12 : 0) : Number(hour);
  const timeOfDay = (hours * 60 + Number(minute ?? 0)) * 60_000;
  const midnight = today - (today % DAY_MS);
  const dates = month ? [dateIn(year ?? thisYear), dateIn(year ?? thisYear + 1)] : [midnight, midnight + DAY_MS];
  // A time that passed a moment ago has been rounded down, and does not mean tomorrow.
  const shown = dates.map((date) => date + timeOfDay).find((time) => time > today - 10 * 60_000);
  if (shown === undefined) return undefined;
  const roughly = Math.floor((shown - (today - now)) / 1000) * 1000;
  return shown - (wallClock(roughly, zone) - roughly);
}
