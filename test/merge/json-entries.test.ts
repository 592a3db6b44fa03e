import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { editEntries as edit } from "../../src/text/json-edit/entries.ts";

const editEntries = async (live, record, wanted, options) => {
  const { leftOut: _, ...edited } = edit(live, record === undefined ? [] : [record], wanted, options);
  return edited;
};
const handler = (fields) => ({ type: "command", command: "domestique hook tool", timeout: 10, ...fields });
const hook = (fields, matcher = "Edit", event = "PreToolUse") => ({
  at: ["hooks", event],
  value: { matcher, hooks: [handler(fields)] },
});
const rule = (value) => ({ at: ["permissions", "allow"], value });
const MINE = { type: "command", command: "echo mine" };
const WANTED = [hook(), hook({}, "startup", "SessionStart"), rule("Bash(npm test *)"), rule("Bash(git log *)")];

const settings = (...groups) => JSON.stringify({ hooks: { PreToolUse: groups } });
const groupsOf = ({ text }) => JSON.parse(text).hooks.PreToolUse;
const next = ({ text, record }, wanted) => editEntries(text, record, wanted);
const installed = (text, wanted = [hook()]) => editEntries(text, undefined, wanted);

async function expectRoundTrip(original, steps = [WANTED]) {
  let state = { text: original, record: undefined };
  for (const wanted of steps) {
    state = await next(state, wanted);
    for (const { at, value } of wanted) expect(JSON.parse(state.text.trim())[at[0]][at[1]]).toContainEqual(value);
    expect(await next(state, wanted)).toEqual(state);
  }
  expect(await next(state, [])).toEqual({ text: original, record: undefined });
}

describe("install and removal", () => {
  test.each([
    undefined,
    "",
    "\ufeff\r\n",
    "{}",
    "{ }\n",
    '\ufeff{\r\n\t"hooks": {\r\n\t}\r\n}',
    '{"hooks":{"PreToolUse":[],"Stop":[]},"permissions":{"allow":[ ]}}',
    '{ "permissions": { "allow": ["Bash(npm test *)"], "deny": [] }, "n": 1.0e3, "s": "\\u00e9" }',
    '{"env": 1, "env": 2, "__proto__": {}}',
  ])("%j comes back byte for byte", (original) => expectRoundTrip(original));

  test.each([
    ["tabs and CRLF", (value) => JSON.stringify(value, null, "\t").replaceAll("\n", "\r\n")],
    ["four spaces", (value) => `${JSON.stringify(value, null, 4)}\n`],
    ["one line", JSON.stringify],
  ])("our entries follow the user's, written with %s", async (_, write) => {
    const { text } = await installed(write({ hooks: { PreToolUse: [{ hooks: [MINE] }] } }), [hook(), rule("A")]);
    expect(text).toBe(
      write({ hooks: { PreToolUse: [{ hooks: [MINE] }, hook().value] }, permissions: { allow: ["A"] } }),
    );
  });

  test("a file that we created stays once the user has added to it", async () => {
    const { text, record } = await installed(undefined, WANTED);
    const result = await editEntries(text.replace("{", '{\n  "model": "opus",'), record, []);
    expect(result.text).toBe('{\n  "model": "opus"\n}\n');
  });

  test("a checkout with CRLF endings changes nothing, and keeps them on removal", async () => {
    const crlf = (text) => text.replaceAll("\n", "\r\n");
    const { text, record } = await installed("{\n}\n");
    expect(await editEntries(crlf(text), crlf(record), [hook()])).toEqual({ text: crlf(text), record });
    expect((await editEntries(crlf(text), crlf(record), [])).text).toBe("{\r\n}\r\n");
  });

  test("without a record our hooks still go, and rules stay", async () => {
    const { text } = await installed("{}", [hook(), rule("A")]);
    expect(JSON.parse((await editEntries(text, undefined, [])).text)).toEqual({ permissions: { allow: ["A"] } });
  });

  test("a forged record reaches no other kind of place, and adds no text", async () => {
    const text = JSON.stringify({ model: "opus", list: ["A"] });
    const entries = [{ at: [], key: "model", value: "opus" }, { at: ["list"], value: "A" }, null];
    for (const record of [JSON.stringify({ created: true, blank: "", entries }), "null", "<<<<<<<"]) {
      expect((await editEntries(text, record, [])).text).toBe(text);
    }
    const injected = JSON.stringify({ blank: "x", empty: { "/": '"evil": 1' } });
    expect((await editEntries(settings(hook().value), injected, [])).text).toBe("{}");
  });
});

describe("whose entry it is", () => {
  const server = (command) => ({ at: ["mcpServers"], key: "db", value: { command } });

  test("a hook that only mentions us, or that the user has extended, is the user's", async () => {
    const { record } = await installed("{}");
    const own = [
      { hooks: [{ ...MINE, command: "echo domestique hook fired" }] },
      hook({ command: "domestique hook tool; ./mine" }).value,
    ];
    const edited = { text: settings(...own), record };
    expect(await next(edited, [hook()])).toEqual(edited);
    expect(groupsOf(await next(edited, []))).toEqual(own);
    expect(groupsOf(await installed(edited.text, []))).toEqual(own);
  });

  test("what the user removed stays removed, through an upgrade, until it is forced", async () => {
    const { record } = await installed("{}", [hook(), rule("A"), server("a")]);
    const wanted = [hook({ timeout: 5 }), rule("A"), server("b")];
    const upgraded = await next({ text: "{}", record }, wanted);
    expect((await next(upgraded, wanted)).text).toBe("{}");
    const forced = await editEntries("{}", upgraded.record, wanted, { restoresRemoved: true });
    expect(Object.keys(JSON.parse(forced.text))).toEqual(["hooks", "permissions", "mcpServers"]);
  });

  test("a pack's hook and server come and go, and a server that the user changed stays", async () => {
    const theirs = { at: ["hooks", "Stop"], value: { hooks: [MINE] } };
    const upgraded = await next(await installed("{}", [theirs, server("a")]), [theirs, server("b")]);
    expect(JSON.parse(upgraded.text).mcpServers).toEqual({ db: { command: "b" } });
    expect((await next(upgraded, [])).text).toBe("{}");
    const changed = await next({ ...upgraded, text: upgraded.text.replace('"b"', '"mine"') }, []);
    expect(JSON.parse(changed.text)).toEqual({ mcpServers: { db: { command: "mine" } } });
  });

  test("a held entry is never written, even to a missing file", async () => {
    const { record } = await installed("{}", [server("a")]);
    expect((await editEntries(undefined, record, [{ ...server("a"), held: true }])).text).toBe(undefined);
  });
});

describe("upgrade", () => {
  test("three copies become one", async () => {
    const copies = [1, 2, 3].map((timeout) => hook({ timeout }).value);
    expect(groupsOf(await installed(settings(...copies)))).toEqual([hook().value]);
  });

  test("a hook changes in place", async () => {
    const { record } = await installed("{}");
    const upgrade = hook({ command: "domestique hook other", timeout: undefined, async: true }, "Write");
    const result = await editEntries(settings(hook().value, { hooks: [MINE] }), record, [upgrade]);
    expect(groupsOf(result)).toEqual([upgrade.value, { hooks: [MINE] }]);
  });

  test("the user's field survives until upstream changes the same one", async () => {
    const { record } = await installed("{}");
    const edited = { text: settings(hook({ timeout: 99, note: "x" }, "Mine").value), record };
    expect(await next(edited, [hook()])).toEqual(edited);
    expect(groupsOf(await next(edited, [hook({}, "Write")]))).toEqual([
      hook({ timeout: 99, note: "x" }, "Write").value,
    ]);
    expect(groupsOf(await next(edited, [hook({ timeout: 5 })]))).toEqual([
      hook({ timeout: 5, note: "x" }, "Mine").value,
    ]);
  });

  test("our handler in the user's group never takes theirs with it", async () => {
    const { record } = await installed("{}");
    const shared = { text: settings({ matcher: "Edit", hooks: [handler({ timeout: 99 }), MINE] }), record };
    const theirs = { matcher: "Edit", hooks: [MINE] };
    expect(await next(shared, [hook()])).toEqual(shared);
    expect(groupsOf(await next(shared, [hook({}, "Write")]))).toEqual([theirs, hook({ timeout: 99 }, "Write").value]);
    expect(groupsOf(await next(shared, []))).toEqual([theirs]);
  });

  test("two hooks of one event keep their own edits", async () => {
    const { record } = await installed("{}", [hook(), hook({}, "Bash")]);
    const text = settings(hook({ timeout: 1 }).value, hook({ timeout: 2 }, "Bash").value);
    expect(groupsOf(await editEntries(text, record, [hook({}, "Bash")]))).toEqual([hook({ timeout: 2 }, "Bash").value]);
  });
});

test.each(
  [
    ['{ // mine\n"model":"opus" }', "line 1, column 3: JSON allows no comments"],
    ['{\r\n"model":"opus",\r\n}', "line 2, column 15: JSON allows no trailing comma"],
    ['\ufeff{"model":', "line 1, column 10: the file ends before its JSON does"],
    ['{"a":1 "b":2}', "line 1, column 8: comma expected"],
    ['{"a":\u00a01}', "line 1, column 6"],
    ['{"a":\f1}', "line 1, column 6"],
    ['{"hooks":{},\n"hooks":{}}', 'line 2, column 1: the key "hooks" appears twice'],
    ['{"hooks":[]}', 'line 1, column 10: "hooks" must be an object'],
    ['{"hooks":null}', 'line 1, column 10: "hooks" must be an object'],
    ['{"permissions":{"allow":"A"}}', 'line 1, column 25: "permissions.allow" must be an array'],
    ["[]", "line 1, column 1: the top level must be an object"],
    [`{"a":${"[".repeat(100_000)}`, "nested too deeply"],
  ].map(([text, message]) => [message, text]),
)("refuses with %s", async (message, text) => {
  const result = installed(text, WANTED);
  await expect(result).rejects.toThrow(SyntaxError);
  await expect(result).rejects.toThrow(message);
});

test("any layout comes back after any series of upgrades", async () => {
  const optional = (shape) => fc.record(shape, { requiredKeys: [] });
  const groups = fc.array(fc.constantFrom({ hooks: [MINE] }, { matcher: "Edit", hooks: [] }), { maxLength: 2 });
  const file = optional({
    model: fc.string(),
    hooks: optional({ PreToolUse: groups, SessionStart: groups }),
    permissions: optional({ allow: fc.subarray(["Bash(npm test *)", "Read"]), deny: fc.constant([]) }),
  });
  const spaces = fc.infiniteStream(fc.constantFrom("", "", " ", "\n", "\n\t", "\r\n  "));
  const steps = fc.array(fc.shuffledSubarray([...WANTED, hook({ timeout: 3 }, "Bash")]), {
    minLength: 1,
    maxLength: 3,
  });
  const property = fc.asyncProperty(file, spaces, steps, (value, space, series) => {
    const text = JSON.stringify(value).replace(/"(?:\\.|[^"\\])*"|[^"]/g, (token) => token + space.next().value);
    return expectRoundTrip(text, series);
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
});

const data = process.env.DOMESTIQUE_TEST_DATA;

test.skipIf(!data)("real settings and hook files come back byte for byte", async () => {
  const repos = JSON.parse(readFileSync(join(data, "real-files.json"), "utf8"));
  const files = repos.flatMap((repo) => repo.files).filter(({ path }) => path.endsWith(".json"));
  expect(files.length).toBeGreaterThan(0);
  for (const { base64 } of files) await expectRoundTrip(Buffer.from(base64, "base64").toString());
});
