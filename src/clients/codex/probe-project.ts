// What keeps Codex from using files that are sound: trust, approval, its byte budget and its model catalog.
import { statSync } from "node:fs";
import { join, relative } from "node:path";
import { quote } from "shell-quote";
import { defaults } from "../../../templates/models.json";
import { isOurHandler } from "../../text/json-edit/record.ts";
import { AGENTS_BUDGET } from "../agents-md.ts";
import { isFile, isSameFile, projectFolders, textOf } from "../probe/files.ts";
import {
  editCommand,
  fileFinding,
  type HealthFinding,
  type InstalledHooks,
  type Pin,
  type ProbeScope,
} from "../probe/probe.ts";
import { codex } from "./layout.ts";
import { configFiles, mainCheckout, trustLevel, userConfig } from "./probe-config.ts";
import type { CatalogModel, CodexSurvey } from "./probe-session.ts";

/** A model that is current, for a pin or a question that needs one. */
export const CURRENT_MODEL = defaults.codex.reviewer.model;

const startCommand = ({ root }: ProbeScope): string => quote(root ? ["codex", "-C", root] : ["codex"]);

export function trustFindings(scope: ProbeScope): HealthFinding[] {
  const level = trustLevel(scope);
  if (level === "trusted") return [];
  if (level) {
    const message =
      'this project is marked untrusted, so Codex skips its AGENTS.md, agents and hooks; set trust_level = "trusted"';
    return [fileFinding("error", userConfig().path, message)];
  }
  const message = "Codex does not trust this project yet, so it skips its agents and hooks; start Codex and accept";
  return [{ level: "error", message, fix: startCommand(scope) }];
}

export function budgetFindings(scope: ProbeScope): HealthFinding[] {
  const configs = trustLevel(scope) === "trusted" ? configFiles(scope) : [userConfig()];
  const budget =
    configs.map(({ config }) => config.project_doc_max_bytes).find((bytes) => bytes !== undefined) ?? AGENTS_BUDGET;
  const files = projectFolders(scope)
    .reverse()
    .flatMap((folder) => ["AGENTS.override.md", "AGENTS.md"].map((name) => join(folder, name)).find(isFile) ?? []);
  const sizes = files.map((path) => statSync(path).size);
  const through = (index: number): number => sizes.slice(0, index + 1).reduce((sum, size) => sum + size, 0);
  const cut = files.find((_, index) => through(index) > budget);
  if (!cut) return [];
  const total = through(files.length);
  const message =
    `the project's instructions are ${total} bytes and Codex reads ${budget}, so the last ${total - budget} are cut off; ` +
    `shorten them, or set project_doc_max_bytes in ${userConfig().path}`;
  return [fileFinding("warning", cut, message)];
}

export function pinFindings(pins: Pin[], models: CatalogModel[], { root }: ProbeScope): HealthFinding[] {
  return pins.flatMap(({ role, path, model, effort }) => {
    if (!model) return [];
    const repin = (...route: string[]): string =>
      root
        ? `${quote(["cd", root])} && ${quote(["domestique", "models", "set", `codex.${role}`, ...route])}`
        : editCommand(path);
    const known = models.find(({ slug }) => slug === model);
    const usual = (defaults.codex as Record<string, { model?: string }>)[role]?.model ?? CURRENT_MODEL;
    const current = [usual, known?.upgrade?.model].find((slug) =>
      models.some((other) => other.slug === slug && !other.upgrade),
    );
    const replace = repin(current ?? "inherit");
    if (!known)
      return fileFinding("warning", path, `${role} is pinned to ${model}, which is not in Codex's catalog`, replace);
    const efforts = known.supported_reasoning_levels.map((level) => level.effort);
    if (effort && !efforts.includes(effort)) {
      const message = `${model} has no effort ${effort}, so ${role} cannot be spawned`;
      return fileFinding("error", path, message, repin(model, "--effort", efforts.at(-1) ?? "inherit"));
    }
    return known.upgrade ? fileFinding("warning", path, `${role} is pinned to ${model}, a legacy model`, replace) : [];
  });
}

export function hookFindings(
  scope: ProbeScope,
  { file: hooksFile, flags }: InstalledHooks,
  survey?: CodexSurvey,
): HealthFinding[] {
  const decider = configFiles(scope).find(({ config }) => config.features?.hooks !== undefined);
  if (decider?.config.features?.hooks === false) {
    return [fileFinding("error", decider.path, "features.hooks = false switches the hooks off; take that key out")];
  }
  const { root, repository } = scope;
  const mainRoot = root && repository && join(mainCheckout(scope) ?? root, relative(repository.top, root));
  const source = mainRoot && mainRoot !== root ? join(mainRoot, codex.settingsPath("normal")) : hooksFile;
  const ours = survey?.hooks.filter((hook) => isOurHandler(hook as unknown) && isSameFile(hook.sourcePath, source));
  if (mainRoot && source !== hooksFile && !textOf(source).includes("domestique hook")) {
    const message = `in a linked worktree Codex runs the hooks of the main checkout, and ${mainRoot} has none of ours`;
    return [fileFinding("error", hooksFile, message, quote(["domestique", mainRoot, ...flags]))];
  }
  const waiting = ours?.filter(({ enabled, trustStatus }) => !enabled || !["trusted", "managed"].includes(trustStatus));
  if (!waiting?.length) return [];
  const message = `Codex skips ${waiting.length} of our ${ours?.length} hooks until you approve them; start Codex and type /hooks`;
  return [fileFinding("error", source, message, startCommand(scope))];
}
