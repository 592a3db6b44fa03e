// Records a real session and draws it as docs/run.svg. Run `npm run build` first.
import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { PROJECT } from "./project.ts";

const COLOURS: Record<string, string> = {
  1: "#ffffff",
  2: "#8b949e",
  31: "#ff7b72",
  32: "#7ee787",
  33: "#e3b341",
  36: "#79c0ff",
};
const LINE_HEIGHT = 19;

const scratch: string = mkdtempSync(join(tmpdir(), "picture-"));
const [project, templates] = [join(scratch, "project"), join(scratch, "templates")];
const env = {
  PATH: `${join(PROJECT, "dist")}:${process.env.PATH}`,
  HOME: scratch,
  TERM: "xterm",
  DOMESTIQUE_TEMPLATES: templates,
};

function run(command: string): string {
  return execFileSync("script", ["-qec", command, "/dev/null"], { cwd: project, env, encoding: "utf8" });
}

function shown(command: string): string[] {
  return [`\x1b[32m$ \x1b[1m${command}`, ...run(command).split("\r\n")];
}

function drawn(line: string, row: number): string {
  const spans = `\x1b[0m${line}`.split("\x1b[").map((part) => {
    const [, code = "", text = ""] = /^(\d+)m(.*)/.exec(part) ?? [];
    return text && `<tspan fill="${COLOURS[code] ?? "#c9d1d9"}">${Bun.escapeHTML(text)}</tspan>`;
  });
  return `<text x="16" y="${(row + 1.4) * LINE_HEIGHT}" xml:space="preserve">${spans.join("")}</text>`;
}

mkdirSync(project);
cpSync(join(PROJECT, "templates"), templates, { recursive: true });
run("git init -q && domestique --guest");
const edit: string[] = shown("sed -i 's/model: opus/model: fable/' .claude/agents/reviewer.md");
run(`sed -i 's/^description: /&Independent. /' ${templates}/loop/roles/reviewer.md`);
const lines: string[] = [
  ...edit,
  ...shown("domestique   # after a release that changed the same file"),
  ...shown("grep model: .claude/agents/reviewer.md; git status --short | wc -l"),
];
rmSync(scratch, { recursive: true });

const size = `width="760" height="${(lines.length + 0.5) * LINE_HEIGHT}"`;
writeFileSync(
  join(PROJECT, "docs/run.svg"),
  `<svg xmlns="http://www.w3.org/2000/svg" ${size} font-family="Menlo, Consolas, monospace" font-size="14">
<title>A terminal session with domestique</title>
<rect ${size} rx="8" fill="#0d1117"/>
${lines.map(drawn).join("\n")}
</svg>
`,
);
