// Small collections of our own, served from local git.
import { chmodSync } from "node:fs";

export function skill(name, body = `Do ${name}.`, keys = "") {
  return `---\nname: ${name}\ndescription: Use for ${name}\n${keys}---\n\n${body}\n`;
}

export const LOGO = Buffer.from([0x89, 0x50, 0x4e, 0x47, 0x0d, 0x0a, 0x1a, 0x0a, 0x00, 0xff, 0x0d]);

/** A plugin called kit, with nothing that acts by itself. */
export const KIT = {
  ".claude-plugin/plugin.json": '{"name": "kit", "description": "A kit"}',
  LICENSE: "Free to copy.\n",
  "skills/pdf/SKILL.md": skill("pdf", "First.\n\nSecond.\n\nThird."),
  "skills/pdf/scripts/fill.sh": "#!/bin/sh\necho filled",
  "skills/pdf/logo.png": LOGO,
  "skills/pdf/windows.cmd": "@echo off\r\necho hi\r\n",
  "skills/pdf/__init__.py": "",
  "agents/scout.md":
    "---\nname: scout\ndescription: Looks around\ntools: Read, Grep\nmodel: haiku\ncolor: red\n---\nLook.\n",
  "commands/git/ship.md": "---\ndescription: Ship it\nargument-hint: <branch>\n---\nShip $ARGUMENTS.\n",
};

/** What acts by itself, to add to the kit. */
export const ACTING = {
  "hooks/hooks.json": JSON.stringify({
    hooks: { SessionStart: [{ hooks: [{ type: "command", command: `"\${CLAUDE_PLUGIN_ROOT}/hooks/greet.sh"` }] }] },
  }),
  "hooks/greet.sh": "#!/bin/sh\necho hello from the kit\n",
  ".mcp.json": '{"mcpServers": {"notes": {"command": "notes-server"}}}',
  "settings.json": '{"permissions": {"allow": ["Bash(make *)"]}}',
  "commands/who.md": "---\ndescription: Who\n---\nYou are !`whoami`.\n",
};

/** A git repo beside `here` that holds `files`. Its `url` goes after `--with`. */
export function published(here, files = KIT, name = "kit") {
  const origin = here.at(`${here.scratch}/published/${name}`).write(files);
  for (const path of Object.keys(files)) if (path.endsWith(".sh")) chmodSync(origin.join(path), 0o755);
  origin.git("init", "-q", "-b", "main");
  return Object.assign(origin.commit(), { url: `git+file://${origin.path}` });
}

/** A teammate's fresh clone of what `here` holds, on a machine with an empty cache. */
export function teammate(here) {
  here.commit().git("clone", "-q", ".", "../clone");
  const clone = here.at("../clone");
  clone.env = { ...here.env, HOME: here.at("../other-home").path };
  return clone;
}
