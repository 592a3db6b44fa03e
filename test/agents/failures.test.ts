import { expect, test } from "vitest";
import { FailureHistory } from "../../src/agents/failure-history.ts";
import { apiFailure, sandboxFailure } from "../../src/clients/headless-failure.ts";

test.each([
  ["Invalid API key · Please run /login", 401, "login"],
  ["unexpected status 401 Unauthorized: no such key", undefined, "login"],
  ["Not logged in · Please run /login", undefined, "login"],
  ["This request would exceed your rate limit of 80,000 input tokens per minute", 429, "rate_limit"],
  ["exceeded retry limit, last status: 429 Too Many Requests", undefined, "rate_limit"],
  ["Quota exceeded for metric generate_requests_per_minute", 429, "rate_limit"],
  ["You've hit your limit · resets 3am (UTC)", 429, "usage_limit"],
  ["You've hit your usage limit. Try again later.", undefined, "usage_limit"],
  ["Credit balance is too low", 400, "billing"],
  ["Quota exceeded. Check your plan and billing details.", undefined, "billing"],
  ["Overloaded", 529, "overloaded"],
  ["We're currently experiencing high demand", undefined, "overloaded"],
  ["The model is not available right now", 503, "overloaded"],
  ["API Error: Unable to connect to API (ConnectionRefused)", undefined, "network"],
  ["stream disconnected before completion: error sending request", undefined, "network"],
  ["Prompt is too long", 400, "prompt_too_long"],
  ["Your input exceeds the context window of this model.", undefined, "prompt_too_long"],
  ["The model `gpt-0` does not exist", 404, "model"],
  ["You exceeded your current quota, please check your plan and billing details.", 429, "rate_limit"],
  ["Invalid API key, says the gateway that is restarting", 502, "overloaded"],
  ["You will regain access on 2999-02-01 at 00:00 UTC.", 400, "usage_limit"],
  ["The security token expired at 2020-02-01T00:00:00Z", 403, "login"],
  ["Token found but could not be validated. Check your network connection, or run /login", undefined, "network"],
  ["Your account is on hold", 400, "api"],
  ["Segmentation fault at 429", undefined, "api"],
])("%j (%s) is %s", (message, status, kind) => {
  expect(apiFailure(message, status).kind).toBe(kind);
});

test.each([
  ["resets 3am (UTC)", "2027-03-14T03:00:00.000Z"],
  ["resets 11:30pm (Asia/Kolkata)", "2027-03-13T18:00:00.000Z"],
  ["resets 12pm (UTC)", "2027-03-13T12:00:00.000Z"],
  // New York's clocks go forward that night.
  ["resets 5am (America/New_York)", "2027-03-14T09:00:00.000Z"],
  ["resets Jan 5, 9am (UTC)", "2028-01-05T09:00:00.000Z"],
  ["try again at Mar 15th, 2027 3:05 PM.", new Date(2027, 2, 15, 15, 5).toISOString()],
  ["try again in 2 hours 5 minutes.", "2027-03-13T14:06:00.000Z"],
  ["You will regain access on 2027-04-01 at 00:00 UTC.", "2027-04-01T00:00:00.000Z"],
  ["try again in 1.5s.", "2027-03-13T12:01:01.500Z"],
])("a limit that says %j ends at %s", (words, time) => {
  const { retryAt } = apiFailure(`You've hit your usage limit · ${words}`, 429, Date.parse("2027-03-13T12:01:00Z"));
  expect(new Date(retryAt).toISOString()).toBe(time);
});

const idle = (message, kind = "api") => ({ kind, message, isBeforeWork: true });
const [HELD, HELD_AGAIN] = [idle("On hold (request 17a)"), idle("On hold (request 52f)")];
const MIDWAY = { kind: "api", message: "Output was blocked" };
const TOO_LONG = idle("300000 tokens > 200000", "prompt_too_long");
const NO_KEY = { ...idle("No API key", "login"), isGuess: true };
const WORKER = { executor: "claude", role: "implementer" };

/** Each launch is a task, how it fails if it does, and the kind that its failure is to get. */
test.each([
  ["the same error on a second task is the client's", ["a", HELD, "outage"], ["b", HELD_AGAIN, "client"]],
  ["so is one that a lone task keeps meeting", ["a", HELD, "outage"], ["a", HELD, "outage"], ["a", HELD, "client"]],
  ["another error on a second task is not", ["a", HELD, "outage"], ["b", idle("Segfault", "crash"), "outage"]],
  ["nor is one that passed in between", ["a", HELD, "outage"], ["c"], ["b", HELD, "outage"]],
  [
    "an error is a task's if others get through",
    ["a", HELD, "outage"],
    ["b"],
    ["a", HELD, "outage"],
    ["a", HELD, "api"],
  ],
  [
    "or if it always comes midway",
    ["a", MIDWAY, "outage"],
    ["b", MIDWAY, "outage"],
    ["a", MIDWAY, "outage"],
    ["a", MIDWAY, "api"],
  ],
  [
    "a brief that is too long is the task's, until all are",
    ["a", TOO_LONG, "prompt_too_long"],
    ["b", TOO_LONG, "client"],
  ],
  ["words alone do not stop a run", ["a", NO_KEY, "outage"], ["b", NO_KEY, "login"]],
  ["a command's failures stay as they are", ["a", { kind: "crash" }, "crash"], ["b", { kind: "crash" }, "crash"]],
])("%s", async (_, ...launches) => {
  const history = new FailureHistory();
  const kinds = [];
  for (const [task, failure] of launches)
    kinds.push((await history.watch(task, WORKER, async () => ({ failure }))).failure?.kind);
  expect(kinds).toEqual(launches.map(([, , kind]) => kind));
});

test("launches that fail together are one fault, which may pass", async () => {
  const history = new FailureHistory();
  const replies = await Promise.all(
    ["a", "b"].map((task) => history.watch(task, WORKER, async () => ({ failure: HELD }))),
  );
  expect(replies.map(({ failure }) => failure.kind)).toEqual(["outage", "outage"]);
});

test("one task's error does not stop a run while another task is at work", async () => {
  const history = new FailureHistory();
  history.watch("b", WORKER, () => new Promise(() => {}));
  for (let tries = 0; tries < 5; tries++)
    expect((await history.watch("a", WORKER, async () => ({ failure: HELD }))).failure.kind).toBe("outage");
});

test("an agent's sandbox is broken only if none of its commands could start", () => {
  const refused = "bwrap: No permissions to create new namespace";
  expect(sandboxFailure([refused, refused])?.kind).toBe("sandbox");
  expect(sandboxFailure([refused, "3 passed"])).toBeUndefined();
});
