// Our settings for opencode. They are a plugin, so that we never edit an opencode.json, which may be tracked or have comments.
import type { Workflow } from "../client.ts";
import { STANDBY_FILE } from "../instructions.ts";

export function settingsPlugin(workflows: Workflow[]): string {
  // The wildcard also covers the prefix of a global install.
  const manual = workflows.flatMap(({ name, manual }) =>
    manual ? [`  ${JSON.stringify(`domestique*-${name}`)},\n`] : [],
  );
  return `// Installed by domestique. It adjusts opencode's settings, and runs no program.
import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

// Only a person may start these. opencode would offer the model any copy of them
// that is there for another client.
// prettier-ignore
const MANUAL_SKILLS = [
${manual.join("")}];

const FOLDER = dirname(dirname(fileURLToPath(import.meta.url)));
const GLOBAL_POLICY = join(FOLDER, "${STANDBY_FILE}");
const MARKER = /^<!-- (BEGIN|END) domestique.*\\n?/gm;
const BLOCK = /<!-- BEGIN domestique.*?<!-- END domestique.*?-->/gs;

const read = (path) => (existsSync(path) ? readFileSync(path, "utf8") : "");
const hasOwnText = (path) => read(path).replace(BLOCK, "").trim() !== "";
const asRules = (rule) => (typeof rule === "string" ? { "*": rule } : rule);

function foldersUpTo(folder, top) {
  if (folder === top || folder === dirname(folder)) return [folder];
  return [folder, ...foldersUpTo(dirname(folder), top)];
}

// Any AGENTS.md switches CLAUDE.md off, even one that holds only our blocks.
function hiddenFiles(folders) {
  const named = (name) => folders.map((folder) => join(folder, name));
  if (named("AGENTS.md").some(hasOwnText)) return [];
  return named("CLAUDE.md").filter(hasOwnText);
}

const hooksFor = ({ directory, worktree }) => ({
  async config(config) {
    config.instructions = [
      ...(config.instructions ?? []),
      ...hiddenFiles(foldersUpTo(directory, worktree)),
      join(FOLDER, "domestique.md"),
    ];
    const permission = asRules(config.permission) ?? {};
    const skill = { ...asRules(permission.skill) };
    for (const name of MANUAL_SKILLS) skill[name] = "deny";
    config.permission = { ...permission, skill };
  },

  // The sections of a global install's policy that the project's does not have.
  async "experimental.chat.system.transform"(_, { system }) {
    const loaded = system.join("").match(BLOCK)?.join("") ?? "";
    const policy = read(GLOBAL_POLICY).replace(MARKER, "");
    const sections = policy.split(/^(?=## )/m).filter((section) => {
      const [, heading, body] = /^(## .*)?([\\s\\S]*)/.exec(section);
      const isReplaced = heading && loaded.includes(heading);
      return !isReplaced && !loaded.includes(body.trim());
    });
    if (sections.length > 0) system.push(sections.join(""));
  },
});

// An agent of \`domestique run\` has its role, and gets no policy.
export const DomestiqueSettings = async (session) =>
  process.env.DOMESTIQUE_WORKER === "1" ? {} : hooksFor(session);
`;
}
