import { existsSync, lstatSync, readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { parse } from "yaml";
import * as z from "zod";
import { ACCESS_LEVELS, CLIENT_IDS, MODES } from "../clients/client.ts";
import { errorMessage, UserError } from "../platform/errors.ts";
import type { Pack } from "./pack.ts";

const MAX_PACK_FILE_BYTES = 1024 * 1024;

const name = z.string().regex(/^[a-z][a-z0-9-]{0,63}$/, "use lower-case letters, digits and hyphens");
const description = z.string().trim().min(1);
const route = z.strictObject({ model: z.string().optional(), effort: z.string().optional() });

const manifestSchema = z.strictObject({
  name,
  description,
  clients: z.array(z.enum(CLIENT_IDS)).default([...CLIENT_IDS]),
  unavailable: z.partialRecord(z.enum(MODES), z.string()).default({}),
  routes: z.partialRecord(z.enum(CLIENT_IDS), z.record(name, route)).default({}),
});
const roleSchema = z.strictObject({ name, description, access: z.enum(ACCESS_LEVELS), web: z.boolean().optional() });
const workflowSchema = z.strictObject({
  name,
  description,
  kind: z.enum(["command", "skill"]).default("command"),
  argumentHint: z.string().optional(),
  manual: z.boolean().default(false),
  clients: z.array(z.enum(CLIENT_IDS)).default([...CLIENT_IDS]),
});

function readText(path: string): string {
  const file = lstatSync(path);
  // A link could pull a private file into a prompt.
  if (!file.isFile()) throw new UserError(`${path} is not a regular file. Put the text itself there.`);
  if (file.size > MAX_PACK_FILE_BYTES) throw new UserError(`${path} is over the 1 MiB limit for a pack's files.`);
  try {
    const text = new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(path));
    return `${text.replace(/\r\n?/g, "\n").trim()}\n`;
  } catch {
    throw new UserError(`${path} is not UTF-8 text. Save it as UTF-8.`);
  }
}

function filesBelow(folder: string): string[] {
  if (!existsSync(folder)) return [];
  if (!lstatSync(folder).isDirectory())
    throw new UserError(`${folder} is not a folder. Put the files themselves there.`);
  return readdirSync(folder, { withFileTypes: true })
    .flatMap((entry) =>
      entry.isDirectory() ? filesBelow(join(folder, entry.name)).map((path) => `${entry.name}/${path}`) : [entry.name],
    )
    .sort();
}

function parseFields<Schema extends z.ZodType>(
  path: string,
  yaml: string,
  schema: Schema,
  implied = {},
): z.output<Schema> {
  try {
    return schema.parse({ ...implied, ...parse(yaml) });
  } catch (error) {
    const cause = error instanceof z.ZodError ? z.prettifyError(error) : errorMessage(error);
    throw new UserError(`${path} is not valid. Correct this:\n${cause}`);
  }
}

export function loadPack(folder: string): Pack {
  const manifest = join(folder, "pack.yaml");
  if (!existsSync(manifest)) throw new UserError(`${folder} is not a pack: it has no pack.yaml. See docs/packs.md.`);
  const markdownIn = (part: string): [name: string, path: string][] =>
    filesBelow(join(folder, part))
      .filter((file) => /\.md$/i.test(file))
      .map((file) => [file.slice(0, -3), join(folder, part, file)]);
  const parts = new Map(markdownIn("parts"));

  const readPrompt = (path: string): string =>
    readText(path).replace(/^<!-- include (\S+) -->\n/gm, (_, part: string) => {
      const found = parts.get(part);
      if (!found) throw new UserError(`${path} includes "${part}", but parts/${part}.md does not exist.`);
      return readText(found);
    });
  const readOptional = (file: string): string | undefined =>
    existsSync(join(folder, file)) ? readPrompt(join(folder, file)) : undefined;
  const readAll = <Schema extends z.ZodObject>(part: string, schema: Schema): (z.output<Schema> & { body: string })[] =>
    markdownIn(part).map(([file, path]) => {
      const [, yaml, body] = /^---[ \t]*\n(.*?)\n---[ \t]*\n+(.*)$/s.exec(readPrompt(path)) ?? [];
      if (!yaml || !body) throw new UserError(`${path} needs front matter between two "---" lines, then its text.`);
      return { ...parseFields(path, yaml, schema, { name: file.toLowerCase() }), body };
    });

  const files = join(folder, "files");
  return {
    ...parseFields(manifest, readText(manifest), manifestSchema, { name: basename(folder) }),
    policy: readOptional("policy.md"),
    rules: readOptional("rules.md"),
    roles: readAll("roles", roleSchema),
    workflows: readAll("workflows", workflowSchema),
    files: Object.fromEntries(filesBelow(files).map((path) => [path, readText(join(files, path))])),
    texts: Object.fromEntries(markdownIn("texts").map(([text, path]) => [text, readPrompt(path)])),
  };
}

/** Loads every pack in a templates folder. */
export function loadPacks(folder: string): Pack[] {
  return readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isDirectory())
    .map((entry) => entry.name)
    .sort()
    .map((pack) => loadPack(join(folder, pack)));
}
