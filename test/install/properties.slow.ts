import fc from "fast-check";
import { expect, test } from "vitest";
import { dryRun, sync } from "../../src/installer/sync.ts";
import { UserError } from "../../src/platform/errors.ts";
import { appendBlock, prependBlock, removeBlock } from "../../src/text/host-file.ts";
import { endsInFence, lacksFinalNewline, markersOf, scan } from "../../src/text/markers.ts";
import { inProcess } from "../support/in-process.ts";
import { BEGIN, CODEX_REVIEWER, END, IMPLEMENTER } from "../support/install.ts";
import { repo } from "../support/sandbox.ts";

const SETTINGS = { seed: Number(process.env.SEED ?? 1), numRuns: Number(process.env.RUNS ?? 40) };

const file = fc.constantFrom("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", IMPLEMENTER, CODEX_REVIEWER);
const place = fc.constantFrom(0, 0.5, 0.97, 1);
const platforms = fc.constantFrom(undefined, ["claude"], ["codex"], ["claude", "codex"]);
const step = fc.oneof(
  { weight: 3, arbitrary: fc.record({ edit: file, place }) },
  { weight: 3, arbitrary: fc.record({ release: place }) },
  {
    weight: 3,
    arbitrary: fc.record({
      request: fc.record({ platforms, guest: fc.constantFrom(undefined, undefined, true, false) }),
    }),
  },
  fc.record({ request: fc.record({ platforms, uninstall: fc.constant(true) }) }),
  fc.record({ request: fc.constant({ force: true }) }),
  { weight: 2, arbitrary: fc.record({ settle: fc.constantFrom("ours", "theirs", "by hand") }) },
);
const hostFiles = fc.record(
  {
    "CLAUDE.md": fc.constantFrom("", "host", "@AGENTS.md\n", "host\r\n"),
    "AGENTS.md": fc.constantFrom("", "host\n\n"),
  },
  { requiredKeys: [] },
);

function withLine(text, at, line) {
  const lines = text.split("\n");
  lines.splice(Math.round((lines.length - 1) * at), 0, line);
  return lines.join("\n");
}

test("over any history, no line of the user's is lost, plans are kept, and a second run does nothing", async () => {
  const history = fc.asyncProperty(
    hostFiles,
    fc.boolean(),
    fc.array(step, { minLength: 6, maxLength: 14 }),
    async (files, guest, steps) => {
      const here = repo().write(files);
      const { target, pack } = inProcess(here);
      const written = [];
      const withoutStamps = ({ plan }) => JSON.stringify([plan.changes, plan.writes]).replace(/\.\d{14}/g, "");

      const run = async (request) => {
        const before = here.tree();
        const planned = await dryRun(target, request);
        expect(here.tree()).toEqual(before);
        const real = await sync(target, request);
        expect(withoutStamps(real)).toBe(withoutStamps(planned));
        expect((await dryRun(target, request)).plan.writes.map(({ path }) => path)).toEqual([]);
        const outsideState = JSON.stringify(
          Object.entries(here.tree()).filter(([path]) => !path.includes(".domestique/")),
        );
        for (const line of written) expect(outsideState).toContain(line);
      };

      await run({ platforms: ["claude", "codex"], guest });
      for (const [index, { edit, place, release, request, settle }] of steps.entries()) {
        if (request) await run(request);
        if (edit && here.has(edit)) {
          written.push(`user line ${index}.`);
          here.write({ [edit]: withLine(here.read(edit), place, written.at(-1)) });
        }
        if (release !== undefined) {
          for (const role of pack.roles) role.body = withLine(role.body, release, `upstream line ${index}.`);
          pack.policy = withLine(pack.policy, release === 0.97 ? 1 : release, `upstream line ${index}.`);
          await run({});
        }
        for (const path of settle ? here.find(/\.new$/).map((proposal) => proposal.slice(0, -4)) : []) {
          if (settle !== "by hand") await run({ resolve: new Map([[path, settle]]) });
          else if (
            written.every((line) => !here.read(path).includes(line) || here.read(`${path}.new`).includes(line))
          ) {
            here.write({ [path]: here.read(`${path}.new`).replace(/^[<|=>]{7}.*\r?\n/gm, "") }).remove(`${path}.new`);
            await run({});
          }
        }
      }
      await run({ uninstall: true });
      expect(here.find(/\.domestique|\.new$/)).toEqual([]);
    },
  );
  await fc.assert(history, SETTINGS);
});

test("any host text takes a block, shows it, and gives every byte back", async () => {
  const piece = fc.constantFrom(
    "\n",
    "\r\n",
    "text",
    " ",
    "```",
    "~~~~",
    "---",
    "\xef\xbb\xbf",
    "\xa0",
    "<!--",
    BEGIN,
    END,
  );
  const markers = markersOf("policy");
  const roundTrip = fc.property(fc.array(piece, { maxLength: 12 }), fc.boolean(), (pieces, atTop) => {
    const host = pieces.join("");
    const { block, problem } = scan(host, markers);
    if (block || problem) return;
    const top = atTop || endsInFence(host);
    const text = (top ? prependBlock : appendBlock)(host, "body\n", markers);
    const found = scan(text, markers).block;
    expect(found?.body).toBe("body\n");
    expect(removeBlock(text, found, new Set(!top && lacksFinalNewline(host) ? ["unterminated"] : []))).toBe(host);
  });
  fc.assert(roundTrip, { ...SETTINGS, numRuns: SETTINGS.numRuns * 200 });
});

test("any bytes in the state give a plan or a message for a person", async () => {
  const here = repo();
  const { target } = inProcess(here);
  await sync(target, { platforms: ["claude"] });
  const state = here.at(".claude/.domestique");
  const manifest = state.read("manifest");
  const kind = fc.constantFrom(
    "version",
    "mode",
    "client",
    "pack",
    "ref",
    "file",
    "block",
    "json",
    "host",
    "copy",
    "routes",
  );
  const text = fc.oneof(
    fc.string({ unit: "binary" }),
    fc.constantFrom("__proto__", "constructor", "../..", "./\0", "CLAUDE.md", ".claude/agents", "guest", "1"),
  );
  const value = fc.oneof(
    text,
    fc.jsonValue(),
    fc.record({ path: text, name: text, base: text, pack: text, traits: fc.jsonValue() }),
  );
  const other = fc.constantFrom("snapshots", "models.json", "mode", "base/CLAUDE.md.block");
  const garbled = fc.asyncProperty(kind, value, other, text, async (name, json, file, junk) => {
    state.write({ manifest: `${manifest}${name} ${JSON.stringify(json)} 0000000000000000\n`, [file]: junk });
    await dryRun(target, {}).catch((error) => expect(error).toBeInstanceOf(UserError));
    state.remove(file);
  });
  await fc.assert(garbled, { ...SETTINGS, numRuns: SETTINGS.numRuns * 5 });
});
