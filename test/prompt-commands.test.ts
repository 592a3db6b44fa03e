import { join } from "node:path";
import { parse as parseShell } from "shell-quote";
import { expect, test } from "vitest";
import { parse as parseYaml } from "yaml";
import { createProgram } from "../src/commands/program.ts";
import { jobSchema, sliceSchema } from "../src/engine/sources/job/schema.ts";
import { loadPacks } from "../src/packs/load.ts";
import { PROJECT } from "./support/sandbox.ts";

const packs = loadPacks(join(PROJECT, "templates"));
const strings = (value) => (typeof value === "string" ? [value] : Object.values(value ?? {}).flatMap(strings));
const codeSpans = (text) => [...text.replace(/```.*?```/gs, "").matchAll(/`([^`\n]+)`/g)].map(([, code]) => code);
const commandsIn = (text) => codeSpans(text).filter((code) => code.startsWith("domestique "));
const wordsOf = (command) => parseShell(command.replace(/<[^>]*>(?:\.<[^>]*>)?/g, "PLACEHOLDER")).slice(1);

/** The command that a line names, and the words that follow its name. */
function commandFor(words, command = createProgram()) {
  const inner = command.commands.find((candidate) => candidate.name() === words[0]);
  return inner ? commandFor(words.slice(1), inner) : { command, words };
}

test.each([...new Set(strings(packs).flatMap(commandsIn))])("`%s` exists", (line) => {
  const { command, words } = commandFor(wordsOf(line));
  const filledIn = words.map((word, index) => {
    const choices = command.options.find(({ long }) => long === words[index - 1])?.argChoices;
    return word === "PLACEHOLDER" && choices ? choices[0] : word;
  });
  const { operands, unknown } = command.parseOptions(filledIn);
  expect(unknown.filter((word) => word !== "--help")).toEqual([]);
  for (const [index, operand] of operands.entries()) {
    const argument = command.registeredArguments[index];
    expect(argument, operand).toBeDefined();
    expect(["PLACEHOLDER", ...(argument.argChoices ?? [])]).toContain(operand);
  }
});

test("each flag that a prompt names on its own belongs to a command that the prompt names", () => {
  for (const text of strings(packs)) {
    const options = commandsIn(text).flatMap((line) => commandFor(wordsOf(line)).command.options);
    const flags = codeSpans(text).flatMap((code) => /^--[\w-]+/.exec(code) ?? []);
    expect(options.map(({ long }) => long)).toEqual(expect.arrayContaining(flags));
  }
});

test("the fleet's sample job is valid, and each key that its skill names exists", () => {
  const { body } = packs.flatMap((pack) => pack.workflows).find(({ name }) => name === "fleet-dispatch");
  expect(jobSchema.safeParse(parseYaml(/```yaml\n(.*?)```/s.exec(body)[1])).error).toBeUndefined();
  const [section] = /## 2\. Write the job.*?(?=\n## )/s.exec(body);
  const named = codeSpans(section).flatMap((code) => /^[a-z_]+(?=$|: )/.exec(code) ?? []);
  expect(named.length).toBeGreaterThan(5);
  expect(Object.keys({ ...jobSchema.shape, ...sliceSchema.shape })).toEqual(expect.arrayContaining(named));
});
