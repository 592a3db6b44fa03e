// Asks Codex what it finds. No thread is started, so no hook fires and no model is called.
import { UserError } from "../../platform/errors.ts";
import { quoted } from "../../text/quoting.ts";
import type { ProbeScope } from "../probe/probe.ts";
import { askInTurn, askOnce, offline } from "../probe/program.ts";
import { type CodexConfig, trustLevel } from "./probe-config.ts";

interface Hook {
  command?: string;
  sourcePath: string;
  enabled: boolean;
  trustStatus: string;
}

/** What Codex's app server reports for one folder. */
export interface CodexSurvey {
  config: CodexConfig;
  skills: { name: string; path: string; enabled: boolean }[];
  hooks: Hook[];
  /** What it says about files that it could not use. */
  complaints: string[];
}

interface Listing extends Partial<Pick<CodexSurvey, "skills" | "hooks">> {
  warnings?: string[];
  errors?: { path: string; message: string }[];
}

interface Line {
  id?: string;
  method?: string;
  params?: { summary?: string };
  result?: { config?: CodexConfig; data?: Listing[] };
  error?: { message: string };
}

export interface CatalogModel {
  slug: string;
  upgrade?: { model: string } | null;
  supported_reasoning_levels: { effort: string }[];
}

const QUIET = ["features.plugins=false", "features.apps=false", "analytics.enabled=false"];

/** A project with no entry is trusted for this run alone, to show what it will load. One that the user distrusts is not. */
function flags(scope: ProbeScope, settings: string[] = []): string[] {
  const folders = new Set(scope.root && !trustLevel(scope) ? [scope.root, scope.repository?.top ?? scope.root] : []);
  const trusted = [...folders].map((folder) => `${quoted(folder)}={trust_level="trusted"}`);
  const trust = trusted.length > 0 ? [`projects={${trusted.join(",")}}`] : [];
  return [...QUIET, ...trust, ...settings].flatMap((setting) => ["-c", setting]);
}

export async function survey(scope: ProbeScope): Promise<CodexSurvey> {
  const { start: cwd } = scope;
  const questions = {
    initialize: { clientInfo: { name: "domestique", version: "1" } },
    "config/read": { cwd },
    "skills/list": { cwds: [cwd] },
    "hooks/list": { cwds: [cwd] },
  };
  const lines = await offline(({ env }) =>
    askInTurn("codex", [...flags(scope), "app-server"], {
      cwd,
      env,
      messages: Object.entries(questions).map(([method, params]) => ({ id: method, method, params })),
      answers: (line: Line, { id }) => line.id === id,
    }),
  );
  const refusal = lines.find(({ error }) => error);
  if (refusal) throw new UserError(`codex refused ${refusal.id}: ${refusal.error?.message}`);
  const listings = lines.flatMap(({ result }) => result?.data ?? []);
  return {
    config: lines.find(({ id }) => id === "config/read")?.result?.config ?? {},
    skills: listings.flatMap(({ skills = [] }) => skills),
    hooks: listings.flatMap(({ hooks = [] }) => hooks),
    complaints: [
      ...lines.flatMap(({ method, params }) => (method === "configWarning" && params?.summary) || []),
      ...listings.flatMap(({ warnings = [], errors = [] }) => [
        ...warnings,
        ...errors.map(({ path, message }) => `${path}: ${message}`),
      ]),
    ],
  };
}

function strings(value: unknown): string[] {
  return typeof value === "string" ? [value] : Object.values(value ?? {}).flatMap(strings);
}

/** All the text that a model would be given. Codex starts every MCP server to build it, so each is switched off. */
export async function promptText(scope: ProbeScope, config: CodexConfig, model?: string): Promise<string> {
  const servers = Object.keys(config.mcp_servers ?? {}).map((name) => `${quoted(name)}={enabled=false}`);
  const settings = [
    "features.hooks=false",
    "features.shell_snapshot=false",
    ...(servers.length > 0 ? [`mcp_servers={${servers.join(",")}}`] : []),
    ...(model ? [`model=${quoted(model)}`] : []),
  ];
  const args = [...flags(scope, settings), "debug", "prompt-input"];
  return strings(await offline(({ env }) => askOnce("codex", args, { cwd: scope.start, env }))).join("\n");
}

export async function catalog(): Promise<CatalogModel[]> {
  const { models } = await offline(({ env, scratch }) =>
    askOnce<{ models: CatalogModel[] }>("codex", ["debug", "models", "--bundled"], { cwd: scratch, env }),
  );
  return models;
}
