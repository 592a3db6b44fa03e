import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { PROJECT } from "./sandbox.ts";

export const BEGIN = "<!-- BEGIN domestique (managed) -->";
export const END = "<!-- END domestique -->";
export const IMPLEMENTER = ".claude/agents/implementer.md";
export const REVIEWER = ".claude/agents/reviewer.md";
export const CODEX_IMPLEMENTER = ".codex/agents/implementer.toml";
export const CODEX_REVIEWER = ".codex/agents/reviewer.toml";
export const EXCLUDE = ".git/info/exclude";
export const MANIFEST = ".claude/.domestique/manifest";
export const SIDE_FILE = /\.(new|bak\.\d{14}|uninstalled\.\d{14})$/;

/** Runs the binary, which has to succeed, and returns the folder. */
export function installed(here, ...args) {
  const { code, output } = here.dom(...args);
  expect(code, output).toBe(0);
  return here;
}

/** The loop pack's sources. From now on the binary uses these, so editing them is a new release. That has the other packs only with `all`. */
export function upstream(here, { all = false } = {}) {
  const templates = join(here.scratch, "templates");
  const part = all ? "" : "loop";
  if (!here.env.DOMESTIQUE_TEMPLATES)
    cpSync(join(PROJECT, "templates", part), join(templates, part), { recursive: true, force: false });
  here.env.DOMESTIQUE_TEMPLATES = templates;
  return here.at(join(templates, "loop"));
}

/** Adds a line where the text starts, far from where `append` puts one. */
export function prependToBody(here, path, line) {
  return here.edit(path, /(\n---|\(managed\) -->)\r?\n\r?\n/, (opening) => `${opening}${line}\n`);
}

export function appendToBlock(here, path, line) {
  return here.edit(path, `\n${END}`, `${line}\n\n${END}`);
}

/** Replaces the first heading of a prompt. If the user and upstream both do that, they conflict. */
export function rewriteHeading(here, path, line) {
  return here.edit(path, /^#+ .*/m, line);
}

/** An install in which the user and upstream have both rewritten the implementer's heading. */
export function conflicted(here, ...args) {
  rewriteHeading(installed(here, ...args), IMPLEMENTER, "mine");
  rewriteHeading(upstream(here), "roles/implementer.md", "theirs");
  expect(here.dom().code).toBe(3);
  return here;
}

/** What a run does, as `{path: action}`, leaving out what it skips. */
export function actions(here, ...args) {
  const { changes } = here.dom("--json", ...args).json;
  return Object.fromEntries(
    changes.filter(({ action }) => action !== "skipped").map(({ path, action }) => [path, action]),
  );
}

export function occurrences(text, part) {
  return text.split(part).length - 1;
}

/** The tree without backups and other side files. */
export function treeWithoutSideFiles(here) {
  return Object.fromEntries(Object.entries(here.tree()).filter(([path]) => !SIDE_FILE.test(path)));
}

/** Rewrites a folder's state as the release `version` would have written it. */
export function stampVersion(here, version) {
  return here.edit(MANIFEST, /^version .*/m, `version "${version}" 0000000000000000`);
}

/** The packs that each client has, as `status` gives them. */
export function packsOf(here, ...args) {
  return Object.fromEntries(here.dom("status", "--json", ...args).json.clients.map(({ id, packs }) => [id, packs]));
}
