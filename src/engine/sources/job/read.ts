import { isUtf8 } from "node:buffer";
import { createReadStream, statSync } from "node:fs";
import { buffer } from "node:stream/consumers";
import { type ParseError, parse, printParseErrorCode, visit } from "jsonc-parser";
import { quote } from "shell-quote";
import type * as z from "zod";
import { Exit, errorMessage, ignoring, UserError } from "../../../platform/errors.ts";
import { type RunSettings, settingsSchema } from "../../../project/config.ts";
import { shortTitle } from "../../text.ts";
import { type Job, jobSchema } from "./schema.ts";

const MAX_INPUT_BYTES = 16 * 2 ** 20;

export function invalid(subject: string, problems: string[]): UserError {
  const lines = problems.slice(0, 20).map((problem) => `\n  - ${problem}`);
  return new UserError(`${subject} is not valid. Correct this:${lines.join("")}`, Exit.usage);
}

function parseJsonWithComments(text: string): unknown {
  const lineAt = (offset: number): number => text.slice(0, offset).split("\n").length;
  const errors: ParseError[] = [];
  const value = parse(text, errors, { allowTrailingComma: true });
  if (errors[0]) throw new Error(`line ${lineAt(errors[0].offset)}: ${printParseErrorCode(errors[0].error)}`);
  const keys: Set<string>[] = [];
  visit(text, {
    onObjectBegin: () => void keys.push(new Set()),
    onObjectEnd: () => void keys.pop(),
    onObjectProperty(key, offset) {
      if (keys.at(-1)?.has(key)) throw new Error(`line ${lineAt(offset)}: "${key}" is given twice`);
      keys.at(-1)?.add(key);
    },
  });
  return value;
}

async function parseYaml(text: string): Promise<unknown> {
  const yaml = await import("yaml");
  const document = yaml.parseDocument(text, { merge: true });
  const [error] = (await import("../../../text/yaml-errors.ts")).yamlErrors(document);
  if (error) throw error;
  yaml.visit(document, {
    Scalar(_, node) {
      // The id 1.10 is not 1.1. The keys that want a number also take text.
      if (typeof node.value === "number") node.value = node.source;
    },
  });
  return document.toJS();
}

/** A key that is null, or an empty oracle, is not set. */
function withoutBlanks(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutBlanks);
  if (typeof value !== "object" || value === null) return value;
  const set = Object.entries(value).filter(
    ([key, inner]) => inner !== null && !(inner === "" && key === "oracle_command"),
  );
  return Object.fromEntries(set.map(([key, inner]) => [key, withoutBlanks(inner)]));
}

export function describeIssues(error: z.ZodError, name = (path: string): string => path): string[] {
  return error.issues.map(({ path, message }) => {
    const where = path.map((key) => (typeof key === "number" ? `[${key}]` : `.${String(key)}`)).join("");
    const problem = message
      .replace(/Invalid input: .* undefined/, "is missing")
      .replace(/Invalid input: .* NaN/, "must be a plain number, such as 20");
    return where ? `${name(where.slice(1))}: ${problem}` : message;
  });
}

function unreadable(path: string, kind: string, cause: string): UserError {
  return new UserError(`${path === "-" ? "Standard input" : path} cannot be read as a ${kind}: ${cause}`, Exit.usage);
}

function notAPlan(subject: string, what: string, instead: string, spec: string): UserError {
  return new UserError(
    `${subject} is ${what}. ${instead}, or have one planned from it: domestique run --spec ${spec}`,
    Exit.usage,
  );
}

/** What a document with none of a job's keys seems to be. Task Master may keep its `tasks` under a tag, such as `master`. */
function otherFormat(document: unknown): string | undefined {
  const has = (value: unknown, key: string): boolean => key in Object(value);
  if (Object.keys(Object(document)).some((key) => key in jobSchema.shape)) return undefined;
  if (has(document, "userStories")) return "a list of user stories, such as Ralph's prd.json";
  const hasTasks = [document, ...Object.values(Object(document))].some((it) => has(it, "tasks"));
  return hasTasks ? "another tool's task list, such as Task Master's" : "no plan that domestique reads";
}

/** The text of a job or a spec. The path `-` is standard input. */
export async function readInput(path: string, kind: string): Promise<string> {
  const stats = path === "-" ? undefined : ignoring(["ENOENT", "ENOTDIR", "ENAMETOOLONG"], () => statSync(path));
  if (stats?.isDirectory()) throw notAPlan(path, "a folder", "Name a Markdown plan in it", "FILE");
  if (!stats && kind === "plan" && /^[^/]*\s.*[^/]$/s.test(path) && !/\.\w{2,5}$/.test(path))
    throw notAPlan(
      `"${shortTitle(path)}"`,
      "a sentence, and no file has that name",
      "Name a Markdown plan",
      quote([path]),
    );
  if (!stats && path !== "-")
    throw unreadable(path, kind, "there is no such file. Name a Markdown plan, or say what to build with --spec");
  const stream = createReadStream(path, { fd: path === "-" ? 0 : undefined, end: MAX_INPUT_BYTES });
  const bytes = await buffer(stream).catch((error) => {
    throw unreadable(path, kind, errorMessage(error));
  });
  if (bytes.length > MAX_INPUT_BYTES) throw unreadable(path, kind, "it is over the 16 MiB limit");
  if (!isUtf8(bytes) || bytes.includes(0)) throw unreadable(path, kind, "it is not UTF-8 text. Save it as UTF-8");
  return new TextDecoder().decode(bytes).replace(/\r\n?/g, "\n");
}

/** Reads JSON with comments, or YAML. */
export async function parseJob(path: string, text: string): Promise<Job> {
  const subject = path === "-" ? "The job" : path;
  let document: unknown;
  try {
    const isJson = !/\.ya?ml$/i.test(path) && /^\s*[{[/]/.test(text);
    document = isJson ? parseJsonWithComments(text) : await parseYaml(text);
  } catch (error) {
    throw unreadable(path, "plan in JSON or YAML", errorMessage(error).trim());
  }
  if (document === null) throw unreadable(path, "plan", "it is empty. Name a Markdown plan, such as plan.md");
  const format = otherFormat(document);
  if (format)
    throw notAPlan(
      path === "-" ? "Standard input" : path,
      format,
      "Name a plan that ends in .md",
      path === "-" ? "TEXT" : quote([path]),
    );
  const { data, error } = jobSchema.safeParse(withoutBlanks(document));
  if (error) throw invalid(subject, describeIssues(error));
  return data;
}

/** The job keys among a command line's options, which name them in camel case. */
export function settingsFromFlags(options: Record<string, unknown>): RunSettings {
  const given = Object.entries(options)
    .map(([name, value]) => [name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`), value] as const)
    .filter(([key]) => key in settingsSchema.shape);
  const { data, error } = settingsSchema.safeParse(Object.fromEntries(given));
  const flagOf = (key: string): string => `--${key.replaceAll("_", "-")}`;
  if (error) throw invalid("The command line", describeIssues(error, flagOf));
  return data;
}
