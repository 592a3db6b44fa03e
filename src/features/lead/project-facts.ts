// What the lead pack says about the project. Outside reviewers read this, so it has no word of the orchestration.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { AGENTS_BUDGET, activeAgentsFile } from "../../clients/agents-md.ts";
import type { BlockEntry, Entry } from "../../clients/entry.ts";
import { detectFacts } from "../../project/stacks/detect.ts";
import { keepsItsOwnFacts } from "../../project/workspace.ts";
import type { Contribution, FeatureContext } from "../feature.ts";

const TASKS = { build: "Build", test: "Test", lint: "Lint", typecheck: "Type check" } as const;

/** `git diff`, `log` and `show` can write a file with `--output`, so they are allowed only in fixed forms. */
const READ_ONLY_GIT = [
  "status *",
  "diff",
  "diff --staged",
  "diff --stat",
  "diff HEAD",
  "log",
  "log --oneline",
  "show",
  "branch --show-current",
  "rev-parse *",
  "ls-files *",
];

function factsText(folder: string): string {
  const lines = detectFacts(folder).flatMap((facts) =>
    Object.entries(TASKS).flatMap(([task, label]) => {
      const command = facts[task as keyof typeof TASKS];
      return command ? [`- ${label} (${facts.stack}): \`${command}\`\n`] : [];
    }),
  );
  return `## Project facts\n\n${lines.join("") || "- Test: (fill in)\n- Lint: (fill in)\n"}`;
}

export function projectFacts({ client, mode, target, view, files, warnings }: FeatureContext): Contribution {
  const isRepo = (name: string): boolean =>
    /^[^.`][^`\n\r]*$/.test(name) && existsSync(join(target.root, name, ".git")) && !view.stat(name).isLink;
  const found = target.global || target.repository ? [] : view.list(".").filter(isRepo);
  const repos = found.length > 1 ? found : [];
  const folders = target.global ? [] : [target.root, ...repos.map((name) => join(target.root, name))];

  const commands = folders.flatMap(detectFacts).flatMap(({ test, lint, typecheck }) => [test, lint, typecheck]);
  // Arguments to make are more targets, so it gets none.
  const allowed = [
    ...READ_ONLY_GIT.map((rule) => `git ${rule}`),
    ...commands.flatMap((command) => (command ? [command.startsWith("make ") ? command : `${command} *`] : [])),
  ];
  const { allowCommand, blockFiles, title } = client;
  const permissions: Entry[] = allowCommand
    ? [{ kind: "json", path: client.settingsPath(mode), entries: [...new Set(allowed)].map(allowCommand) }]
    : [];
  if (target.global) return { entries: permissions };
  if (mode === "guest" && (blockFiles("guest").length === 0 || repos.length > 0)) {
    warnings.push(`A guest install leaves each AGENTS.md alone, so ${title} gets no project facts.`);
  }
  if (repos.length === 0)
    return { texts: [{ name: "facts", text: factsText(target.root), portable: true }], entries: permissions };

  const map = `## Workspace\n\n${repos.map((name) => `- \`${name}/\`: (its role)\n`).join("")}\nWhat a change in one repo requires in another: (fill in)\n`;
  const blocks = repos
    .filter((name) => !keepsItsOwnFacts(view, name))
    .map((name): BlockEntry => {
      const text = factsText(join(target.root, name));
      return { kind: "block", path: activeAgentsFile(files, `${name}/`), name: "facts", text, budget: AGENTS_BUDGET };
    });
  return { texts: [{ name: "workspace", text: map }], entries: [...(mode === "guest" ? [] : blocks), ...permissions] };
}
