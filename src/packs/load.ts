// Turns a folder with a pack.yaml into a `Pack`, and checks all of it on the way.
import { readdirSync } from "node:fs";
import { basename, join } from "node:path";
import type * as z from "zod";
import type { Role, Workflow } from "../clients/client.ts";
import { UserError } from "../platform/errors.ts";
import { splitAtFences } from "../text/front-matter.ts";
import { PackFiles } from "./files.ts";
import type { Amendment, Pack } from "./pack.ts";
import { PROMPT_VALUES, PROMPT_WORDS } from "./render.ts";
import { manifestSchema, type ParsedYaml, parseYaml, roleSchema, workflowSchema } from "./schema.ts";
import { fillTemplate, TemplateError, type TemplateScope } from "./template.ts";

const INCLUDE = /^[ \t]*<!--\s*include\s+(\S+)\s*-->[ \t]*$/gim;
const PROMPT_ENTRIES = ["pack.yaml", "policy.md", "rules.md", "roles", "workflows", "parts"];
const COLLECTION_ENTRIES = ["skills", "agents", "commands", "hooks", "scripts", "settings.json"];
const BUILT_IN_ENTRIES = ["files", "texts"];
/** What any repo may hold beside the pack itself. */
const UNRELATED_ENTRY = /^(?:\.|(?:readme|licen[cs]e|copying|notice|changelog|contributing|codeowners|docs|tests?)\b)/i;

/** What a pack may refer to outside itself. */
export interface Library {
  packNames: string[];
  workflowNames: string[];
  /** The packs whose roles it may extend, and whose parts it may include. */
  packs: Pack[];
}

export function libraryOf(packs: Pack[]): Library {
  const workflowNames = packs.flatMap(({ workflows }) => workflows.map(({ name }) => name));
  return { packNames: packs.map(({ name }) => name), workflowNames, packs };
}

/** The Markdown files in a folder of the pack, by name. */
function markdownIn(folder: PackFiles, subfolder: string): Map<string, string> {
  const found = folder.find(subfolder);
  if (found === undefined) return new Map();
  if (!folder.isFolder(found)) throw folder.error(found, undefined, "this has to be a folder within the pack");
  const paths = folder.below(found).filter((path) => !/^(?:\.|readme\.md$)/i.test(basename(path)));
  const other = paths.find((path) => !/\.md$/i.test(path));
  if (other)
    throw folder.error(other, undefined, `${subfolder}/ holds only Markdown. Rename this to end in .md, or move it`);
  return new Map(paths.map((path) => [path.slice(found.length + 1, -".md".length).toLowerCase(), path]));
}

type Manifest = ParsedYaml<z.output<typeof manifestSchema>>;

function readManifest(folder: PackFiles, name: string): Manifest {
  const path = folder.find("pack.yaml");
  if (!path) throw new UserError(`${folder.label} is not a pack: it has no pack.yaml. See docs/packs.md.`);
  return parseYaml(folder.text(path), manifestSchema, { name }, (line, text) => folder.error(path, line, text));
}

/** An error on the line of a key in the pack's pack.yaml. */
export function manifestError(folder: PackFiles, key: PropertyKey[], message: string): UserError {
  return readManifest(folder, "pack").errorAt(key, message);
}

/** The texts that `loadOwnPack` reads, by path. Undefined for a collection, which has none. */
export function promptSources(folder: PackFiles): Record<string, string> | undefined {
  if (!folder.find("pack.yaml")) return undefined;
  const paths = PROMPT_ENTRIES.flatMap((entry) =>
    entry.includes(".") ? (folder.find(entry) ?? []) : [...markdownIn(folder, entry).values()],
  );
  return Object.fromEntries(paths.map((path) => [path, folder.text(path)]));
}

/** A text's values come from the code that fills it, so only its structure can be checked here. */
const ANY_NAME: TemplateScope = { holds: () => true, value: () => "" };

class PromptReader {
  private readonly parts: Map<string, string>;
  private readonly promptScope: TemplateScope;

  constructor(
    private readonly folder: PackFiles,
    private readonly library: Library,
  ) {
    this.parts = markdownIn(folder, "parts");
    const words = [...PROMPT_WORDS, ...library.packNames.map((pack) => `with-${pack}`)];
    const workflows = [...markdownIn(folder, "workflows").keys(), ...library.workflowNames];
    const roles = [...markdownIn(folder, "roles").keys(), ...roleNamesOf(library.packs)];
    const placeholders = [
      ...PROMPT_VALUES,
      ...workflows.map((name) => `invoke ${name}`),
      ...roles.map((name) => `role ${name}`),
    ];
    this.promptScope = {
      holds: (word) => words.includes(word) || undefined,
      value: (name, argument) => (placeholders.includes(argument ? `${name} ${argument}` : name) ? "" : undefined),
    };
  }

  /** Checks the template that starts on `firstLine` of a file, and puts its includes in. */
  private expand(path: string, text: string, firstLine: number, scope: TemplateScope, above: string[] = []): string {
    try {
      fillTemplate(text.replace(INCLUDE, ""), scope);
    } catch (error) {
      throw error instanceof TemplateError ? this.folder.error(path, firstLine + error.line - 1, error.message) : error;
    }
    const expanded = text.replace(INCLUDE, (_, part: string, offset: number) => {
      const line = firstLine + text.slice(0, offset).split("\n").length - 1;
      const own = this.parts.get(part.toLowerCase());
      if (own && [...above, path].includes(own)) throw this.folder.error(path, line, `"${part}" includes itself`);
      const [packName, partName = ""] = part.split("/");
      const shared = Object.entries(this.library.packs.find(({ name }) => name === packName)?.partials ?? {});
      const included = own
        ? this.expand(own, this.folder.text(own), 1, scope, [...above, path])
        : shared.find(([name]) => name === partName)?.[1];
      if (included === undefined) throw this.folder.error(path, line, `there is no parts/${part}.md to include`);
      return included.trimEnd();
    });
    return `${expanded.trim()}\n`;
  }

  prompt(path: string, scope = this.promptScope): string {
    return this.expand(path, this.folder.text(path), 1, scope);
  }

  optional(name: string): string | undefined {
    const path = this.folder.find(name);
    return path && this.prompt(path);
  }

  byName(subfolder: string): Record<string, string> {
    return Object.fromEntries(
      [...markdownIn(this.folder, subfolder)].map(([name, path]) => [name, this.prompt(path, ANY_NAME)]),
    );
  }

  /** The files of a folder that start with front matter. */
  withFields<Schema extends z.ZodObject>(
    subfolder: string,
    schema: Schema,
  ): (ParsedYaml<z.output<Schema>> & { body: string })[] {
    return [...markdownIn(this.folder, subfolder)].map(([name, path]) => {
      const text = this.folder.text(path);
      const { preamble = "", keys: yaml, body = "" } = splitAtFences(text) ?? {};
      if (yaml === undefined || preamble.trim() !== "")
        throw this.folder.error(path, 1, 'it has to start with front matter between two "---" lines');
      const linesAbove = preamble.split("\n").length;
      const parsed = parseYaml(yaml, schema, { name }, (line, message) =>
        this.folder.error(path, line + linesAbove, message),
      );
      const firstLine = text.slice(0, text.length - body.length).split("\n").length;
      return { ...parsed, body: this.expand(path, body, firstLine, this.promptScope) };
    });
  }
}

/** A role that extends one of another name is a new role. One that extends or replaces its own name is an amendment. */
function readRoles(reader: PromptReader, library: Library): Pick<Pack, "roles" | "amendments"> {
  const roles: Role[] = [];
  const amendments: Amendment[] = [];
  const files = reader.withFields("roles", roleSchema);
  for (const { fields, body, errorAt } of files.toSorted(
    (a, b) => Number(!!a.fields.extends) - Number(!!b.fields.extends),
  )) {
    const { extends: extended, replaces, ...own } = fields;
    const key = replaces ? "replaces" : "extends";
    if (extended && replaces) throw errorAt([key], "a role can extend or replace, but not both");
    const baseName = extended ?? replaces;
    const known = [...roles, ...library.packs.flatMap((pack) => pack.roles)];
    const base = known.find(({ name }) => name === baseName);
    if (baseName && !base)
      throw errorAt(
        [key],
        `there is no role "${baseName}". The roles are: ${known.map(({ name }) => name).join(", ")}`,
      );
    if (replaces || extended === own.name) {
      amendments.push({ ...own, name: baseName as string, body, replaces: replaces !== undefined });
      continue;
    }
    const { description, access = base?.access } = own;
    const advice = base ? ` To add to ${base.name} itself, name this file ${base.name}.md` : " Add one";
    if (!description) throw errorAt([], `a new role needs a description.${advice}`);
    if (!access) throw errorAt([], "a new role needs an access: read, run or write");
    if (!base && body.trim() === "") throw errorAt([], "the role has no text below its front matter");
    const text = base ? `${`${base.body}\n${body}`.trimEnd()}\n` : body;
    roles.push({ ...base, ...own, description, access, body: text });
  }
  return { roles: roles.sort((a, b) => (a.name < b.name ? -1 : 1)), amendments };
}

function readWorkflows(reader: PromptReader): Workflow[] {
  return reader.withFields("workflows", workflowSchema).map(({ fields, body, errorAt }) => {
    if (body.trim() === "") throw errorAt([], "the workflow has no text below its front matter");
    return { ...fields, body };
  });
}

function refuseUnknownEntries(folder: PackFiles, known: string[]): void {
  const unknown = folder.names().find((name) => !known.includes(name.toLowerCase()) && !UNRELATED_ENTRY.test(name));
  if (unknown) throw folder.error(unknown, undefined, `a pack has no place for this. It can hold: ${known.join(", ")}`);
}

function checkRoutes({ fields, errorAt }: Manifest, roleNames: string[]): void {
  for (const [client, routes] of Object.entries(fields.routes)) {
    const unknown = Object.keys(routes).find((role) => !roleNames.includes(role));
    if (unknown) throw errorAt(["routes", client, unknown], `there is no role "${unknown}" to route`);
  }
}

function readPrompts(folder: PackFiles, { fields }: Manifest, library: Library): Pack {
  const reader = new PromptReader(folder, library);
  const files = folder.below("files");
  return {
    ...fields,
    policy: reader.optional("policy.md"),
    rules: reader.optional("rules.md"),
    ...readRoles(reader, library),
    workflows: readWorkflows(reader),
    partials: reader.byName("parts"),
    files: Object.fromEntries(files.map((path) => [path.slice("files/".length), `${folder.text(path).trim()}\n`])),
    texts: reader.byName("texts"),
  };
}

function roleNamesOf(packs: Pack[]): string[] {
  return packs.flatMap(({ roles }) => roles.map(({ name }) => name));
}

/** Loads a pack that is not built in. It may use what the built-in packs have. */
export function loadOwnPack(folder: PackFiles, impliedName: string, builtIn: Pack[]): Pack {
  const manifest = readManifest(folder, impliedName);
  refuseUnknownEntries(folder, [...PROMPT_ENTRIES, ...COLLECTION_ENTRIES]);
  const features = builtIn.flatMap((pack) => pack.features);
  const unknown = manifest.fields.features.findIndex((feature) => !features.includes(feature));
  if (unknown >= 0)
    throw manifest.errorAt(["features", unknown], `there is no such feature. Choose from ${features.join(", ")}`);
  if (manifest.fields.default) throw manifest.errorAt(["default"], "only a built-in pack can be installed by default");
  const pack = readPrompts(folder, manifest, libraryOf(builtIn));
  checkRoutes(manifest, roleNamesOf([pack, ...builtIn]));
  return { ...pack, partials: {} };
}

/** Loads every pack in a templates folder. The default packs load first, so that the others can build on them. */
export function loadPacks(templates: string): Pack[] {
  const sources = readdirSync(templates, { withFileTypes: true })
    .filter((entry) => entry.isDirectory() && !entry.name.startsWith("."))
    .map(({ name }) => {
      const folder = PackFiles.ofFolder(join(templates, name));
      return { folder, manifest: readManifest(folder, name) };
    })
    .sort((a, b) => Number(b.manifest.fields.default) - Number(a.manifest.fields.default));
  const library: Library = {
    packNames: sources.map(({ manifest }) => manifest.fields.name),
    workflowNames: sources.flatMap(({ folder }) => [...markdownIn(folder, "workflows").keys()]),
    packs: [],
  };
  for (const { folder, manifest } of sources) {
    refuseUnknownEntries(folder, [...PROMPT_ENTRIES, ...BUILT_IN_ENTRIES]);
    library.packs.push(readPrompts(folder, manifest, library));
    checkRoutes(manifest, roleNamesOf(library.packs));
  }
  return library.packs.sort((a, b) => (a.name < b.name ? -1 : 1));
}
