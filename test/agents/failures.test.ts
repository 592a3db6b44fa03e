import { expect, test } from "vitest";
import { apiFailure } from "../../src/clients/headless-failure.ts";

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
  ["Segmentation fault at 429", undefined, "crash"],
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
  ["try again in 1.5s.", "2027-03-13T12:01:01.500Z"],
])("a limit that says %j ends at %s", (words, time) => {
  const { retryAt } = apiFailure(`You've hit your usage limit · ${words}`, 429, Date.parse("2027-03-13T12:01:00Z"));
  expect(new Date(retryAt).toISOString()).toBe(time);
});
