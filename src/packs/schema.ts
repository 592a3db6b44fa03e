// What `pack.yaml` and the front matter of roles and workflows may hold.

import { isMap, isNode, isScalar, LineCounter, parseDocument } from "yaml";
import * as z from "zod";
import { ACCESS_LEVELS, MODES } from "../clients/client.ts";
import { CLIENT_IDS } from "../clients/index.ts";
import type { UserError } from "../platform/errors.ts";
import { yamlErrors } from "../text/yaml-errors.ts";
import { selectorFrom } from "./parts.ts";

const name = z.string().regex(/^[a-z][a-z0-9-]{0,63}$/, "use lower-case letters, digits and hyphens");
const description = z.string().trim().min(1);
const clients = z.array(z.enum(CLIENT_IDS)).default([...CLIENT_IDS]);
const route = z.strictObject({ model: z.string().optional(), effort: z.string().optional() });
/** It becomes an exclude pattern, so it starts with a real folder and cannot hide the whole repo. */
const createdGlob = z
  .string()
  .regex(/^(?!.*\.\.)[\w.-]*\w\/[\w./*?-]*$/, "write a path below a folder of the project, such as notes/*.md");

export const manifestSchema = z.strictObject({
  name,
  description,
  default: z.boolean().default(false),
  start: z.string().optional(),
  features: z.array(name).default([]),
  creates: z.array(createdGlob).default([]),
  clients,
  unavailable: z.partialRecord(z.enum(MODES), z.string()).default({}),
  routes: z.partialRecord(z.enum(CLIENT_IDS), z.record(name, route)).default({}),
  mandatory: z.array(z.string().transform(selectorFrom)).default([]),
});

export const roleSchema = z.strictObject({
  name,
  description: description.optional(),
  access: z.enum(ACCESS_LEVELS).optional(),
  web: z.boolean().optional(),
  judge: z.boolean().optional(),
  extends: name.optional(),
  replaces: name.optional(),
});

export const workflowSchema = z.strictObject({
  name,
  description,
  kind: z.enum(["command", "skill"]).default("command"),
  argumentHint: z.string().optional(),
  manual: z.boolean().default(false),
  clients,
});

export interface ParsedYaml<Fields> {
  fields: Fields;
  /** An error on the line of the key at this path. */
  errorAt(path: PropertyKey[], message: string): UserError;
}

/** Parses and checks YAML. `errorOn` makes the error for a line of it, and `implied` gives what it may leave out. */
export function parseYaml<Schema extends z.ZodObject>(
  yaml: string,
  schema: Schema,
  implied: object,
  errorOn: (line: number, message: string) => UserError,
): ParsedYaml<z.output<Schema>> {
  const lineCounter = new LineCounter();
  const document = parseDocument(yaml, { lineCounter, prettyErrors: false });
  const [syntaxError] = yamlErrors(document);
  if (syntaxError) throw errorOn(lineCounter.linePos(syntaxError.pos[0]).line, `invalid YAML: ${syntaxError.message}`);
  if (document.contents && !isMap(document.contents)) throw errorOn(1, 'write this as "key: value" lines');

  const offsetOf = (path: PropertyKey[]): number => {
    if (path.length === 0) return 0;
    const parent = document.getIn(path.slice(0, -1), true);
    const node = isMap(parent)
      ? parent.items.find(({ key }) => isScalar(key) && key.value === path.at(-1))?.key
      : document.getIn(path, true);
    return (isNode(node) ? node.range?.[0] : undefined) ?? offsetOf(path.slice(0, -1));
  };
  const errorAt = (path: PropertyKey[], message: string): UserError =>
    errorOn(lineCounter.linePos(offsetOf(path)).line, message);

  const parsed = schema.safeParse({ ...implied, ...document.toJS() }, { reportInput: true });
  if (parsed.success) return { fields: parsed.data, errorAt };
  // A misspelt key is the cause, where the right one is also missing.
  const { issues } = parsed.error;
  const issue = issues.find(({ code }) => code === "unrecognized_keys") ?? (issues[0] as z.core.$ZodIssue);
  if (issue.code === "unrecognized_keys") {
    const known = issue.path.length === 0 ? `. The keys are: ${Object.keys(schema.shape).join(", ")}` : "";
    const path = [...issue.path, issue.keys[0] as string];
    throw errorAt(path, `"${path.join(".")}" is not a known key${known}`);
  }
  throw errorAt(issue.path, `${issue.path.join(".")}: ${issue.input === undefined ? "it is missing" : issue.message}`);
}
