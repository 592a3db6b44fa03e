// Why an agent gave no answer. The HTTP status decides where there is one, and the client's words only refine it.

/**
 * - `login`, `billing`, `model` (the API refused it), `sandbox` and `client` (any other fault of the client's) need a
 *   person, and would fail every other task too.
 * - `rate_limit`, `usage_limit`, `overloaded`, `network` and `outage` (any other that may pass) pass with time.
 * - The rest concern one launch. With `answer`, the model ran but gave nothing usable. `api` is an error that the client
 *   reported and that nothing explains.
 */
export type FailureKind =
  | ("login" | "billing" | "model" | "sandbox" | "client")
  | ("rate_limit" | "usage_limit" | "overloaded" | "network" | "outage")
  | ("prompt_too_long" | "timeout" | "aborted" | "answer" | "api" | "crash");

export interface AgentFailure {
  kind: FailureKind;
  message: string;
  /** When the limit ends, in milliseconds since the epoch, if the API said. */
  retryAt?: number;
  /** Only the message's words suggest its kind. */
  isGuess?: boolean;
  /** A client failed before its model had called any tool. */
  isBeforeWork?: boolean;
}

export function isTemporary({ kind }: AgentFailure): boolean {
  return ["rate_limit", "usage_limit", "overloaded", "network", "outage"].includes(kind);
}

export function needsPerson({ kind }: AgentFailure): boolean {
  return ["login", "billing", "model", "sandbox", "client"].includes(kind);
}

const STATUS_KINDS: Record<number, FailureKind> = {
  401: "login",
  402: "billing",
  403: "login",
  404: "model",
  408: "overloaded",
  413: "prompt_too_long",
  429: "rate_limit",
};

/** The first that matches applies. The list need not be complete: see `FailureHistory` for an error that it lacks. */
const PHRASES: [FailureKind, RegExp][] = [
  ["sandbox", /\bbwrap: |sandbox (?:helper failed|required but unavailable)/i],
  [
    "prompt_too_long",
    /(?:prompt|input) (?:is|as) too long|context.(?:window|length)|request.too.large|prompt token count/i,
  ],
  ["usage_limit", /usage.limit|(?:hit|reached) your (?!rate)[\w -]{0,20}limit|(?:hour|daily|weekly|session) limit/i],
  ["rate_limit", /rate.limit|too many requests|per.min|please wait/i],
  [
    "billing",
    /credit balance|insufficient.(?:quota|credit|balance|funds)|quota|out of (?:credits|extra usage)|spend(?:ing)?.(?:limit|cap)/i,
  ],
  ["login", /load \w* ?credentials/i],
  ["overloaded", /overloaded|high demand|at capacity|service unavailable|internal server error/i],
  [
    "network",
    /connection ?(?:error|failed|refused|reset|closed|lost)|(?:unable to|cannot|can't|could not) (?:connect|reach)|E(?:CONN[A-Z]+|NOTFOUND|AI_AGAIN|TIMEDOUT|NETUNREACH)|error sending request|stream disconnected|fetch failed|request timed out|network (?:error|connection)/i,
  ],
  [
    "login",
    /unauthorized|not logged in|\/login|authenticat|api key|missing environment variable|(?:sign|log) in again/i,
  ],
  [
    "model",
    /model_not_found|\bmodel\b.*(?:not (?:be )?(?:found|exist|supported|available|registered)|access)|(?:unknown|invalid|unsupported) model/i,
  ],
];

export function apiFailure(said: string, status?: number | null, now = Date.now()): AgentFailure {
  const message = status && !said.includes(String(status)) ? `${said} (HTTP ${status})` : said;
  const code = status ?? Number(/(?:status|HTTP|API Error):? (?:code )?(\d{3})\b/i.exec(said)?.[1]);
  const byStatus = code >= 500 ? "overloaded" : STATUS_KINDS[code];
  const byWords = PHRASES.find(([, phrase]) => phrase.test(said))?.[0];
  const retryAt = delayedTime(said, now) ?? clockTime(said, now);

  if (code === 401) return { kind: "login", message };
  // Whatever it says of quotas and billing: a limit per minute may say just the same.
  if (byStatus === "rate_limit" || byStatus === "overloaded")
    return { kind: byWords === "usage_limit" ? byWords : byStatus, message, retryAt };
  const failure: AgentFailure = { kind: byWords ?? byStatus ?? "api", message };
  if (isTemporary(failure)) return { ...failure, retryAt };
  if (retryAt) return { kind: "usage_limit", message, retryAt };
  return { ...failure, isGuess: byWords !== undefined && byStatus === undefined };
}

/** From the output of each shell command. An agent none of whose commands could start would pass for an idle one. */
export function sandboxFailure(outputs: string[]): AgentFailure | undefined {
  const isBroken =
    outputs.length > 0 && outputs.every((text) => /^(?:bwrap: |sandbox-exec: |Sandbox is required)/.test(text));
  return isBroken ? { kind: "sandbox", message: `its sandbox cannot start: ${outputs[0]?.split("\n")[0]}` } : undefined;
}

const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const DAY_MS = 86_400_000;

/** "try again in 2 hours 5 minutes", "retry after 1.5s". */
function delayedTime(text: string, now: number): number | undefined {
  const span = /(?:again|resets?|retry|access) (?:in|after) ((?:[\d.]+ ?[a-z]+(?:,| and)? ?)+)/i.exec(text)?.[1] ?? "";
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

const DATE_AND_TIME =
  /(?:reset|again|retry|access|until)\D{0,30}(\d{4}-\d\d-\d\d)(?:T| at | )([\d:.]+)(Z| UTC|[+-]\d\d:\d\d)/i;
const CLOCK_TIME =
  /(?:resets|(?:again|resets?|access) (?:at|on)) (?:(?<month>[A-Z][a-z]{2})[a-z]* (?<day>\d+)[a-z]*,? (?:(?<year>\d{4}),? )?(?:at )?)?(?<hour>\d\d?)(?::(?<minute>\d\d))? ?(?<half>[ap]m)?(?: \((?<zone>[\w/+-]+)\))?/i;

/** "resets 3am (UTC)", "resets Jan 5, 3:30pm (Europe/London)", "regain access on 2027-02-01 at 00:00 UTC". */
function clockTime(text: string, now: number): number | undefined {
  const [, date, time, offset] = DATE_AND_TIME.exec(text) ?? [];
  const stamp = date ? Date.parse(`${date}T${time}${offset?.replace(" UTC", "Z")}`) : 0;
  // An error may also say when it happened, or when a token expired.
  if (stamp > now) return stamp;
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
