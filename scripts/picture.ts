// Records a real session and draws it as docs/run.svg. Run `npm run build` first.
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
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
const project: string = join(scratch, "shop");
const env = { PATH: `${join(PROJECT, "dist")}:${process.env.PATH}`, HOME: scratch, TERM: "xterm" };

function run(command: string): string {
  return execFileSync("script", ["-qec", command.replace(/\bdom\b/, "domestique"), "/dev/null"], {
    cwd: project,
    env,
    encoding: "utf8",
  });
}

function shown(command: string): string[] {
  return [`\x1b[32m$ \x1b[1m${command}`, ...run(command).replaceAll(`${project}/`, "").split("\r\n")];
}

function drawn(line: string, row: number): string {
  const spans = `\x1b[0m${line}`.split("\x1b[").map((part) => {
    const [, code = "", text = ""] = /^(\d+)m(.*)/.exec(part) ?? [];
    return text && `<tspan fill="${COLOURS[code] ?? "#c9d1d9"}">${Bun.escapeHTML(text)}</tspan>`;
  });
  return `<text x="16" y="${(row + 1.4) * LINE_HEIGHT}" xml:space="preserve">${spans.join("")}</text>`;
}

mkdirSync(project);
writeFileSync(join(project, "package.json"), '{ "scripts": { "test": "node cart.js" } }');
writeFileSync(join(project, "cart.js"), "exports.total = (prices) => prices.reduce((a, b) => a + b);\n");
run("git init -qb main && git config user.name shop && git config user.email shop@example.com");
run("git add . && git commit -qm 'Add the cart'");
const lines: string[] = [
  ...shown("dom"),
  ...shown("echo 'Let an empty cart total 0' | dom task next --new"),
  ...shown("sed -i 's/a + b/&, 0/' cart.js   # the implementer's edit"),
  ...shown("dom task review"),
  ...shown("echo PASS | dom task done   # the reviewer's verdict"),
];
rmSync(scratch, { recursive: true });

const size = `width="1010" height="${(lines.length + 0.5) * LINE_HEIGHT}"`;
writeFileSync(
  join(PROJECT, "docs/run.svg"),
  `<svg xmlns="http://www.w3.org/2000/svg" ${size} font-family="Menlo, Consolas, monospace" font-size="14">
<title>A terminal session with domestique</title>
<rect ${size} rx="8" fill="#0d1117"/>
${lines.map(drawn).join("\n")}
</svg>
`,
);
