// Records a real run and draws it as docs/run.svg. Run `npm run build` first.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { PROJECT } from "./project.ts";
import { inShop, SHOP } from "./sample-run.ts";

const COLOURS: Record<string, string> = {
  1: "#ffffff",
  2: "#8b949e",
  31: "#ff7b72",
  32: "#7ee787",
  33: "#e3b341",
  36: "#79c0ff",
};
const LINE_HEIGHT = 19;

/** The lines that stay on the screen. The live table erases itself by moving up a line at a time. */
function screenAfter(command: string): string[] {
  const lines: string[] = [];
  for (const line of inShop(command).replaceAll(`${SHOP}/`, "").split("\r\n")) {
    lines.length -= line.split("\x1b[1A").length - 1;
    lines.push(line.split("\x1b[G").at(-1) as string);
  }
  return [`\x1b[32m$ \x1b[1m${command}`, ...lines];
}

function drawn(line: string, row: number): string {
  const spans = `\x1b[0m${line}`.split("\x1b[").map((part) => {
    const [, code = "", text = ""] = /^(\d+)m(.*)/.exec(part) ?? [];
    return text && `<tspan fill="${COLOURS[code] ?? "#c9d1d9"}">${Bun.escapeHTML(text)}</tspan>`;
  });
  return `<text x="16" y="${(row + 1.4) * LINE_HEIGHT}" xml:space="preserve">${spans.join("")}</text>`;
}

const screen: string[] = screenAfter("dom run plan.md");
const lines: string[] = [...screen.slice(0, screen.indexOf("## What changed")), "\x1b[2m…"];

const size = `width="760" height="${(lines.length + 1) * LINE_HEIGHT}"`;
writeFileSync(
  join(PROJECT, "docs/run.svg"),
  `<svg xmlns="http://www.w3.org/2000/svg" ${size} font-family="Menlo, Consolas, monospace" font-size="14">
<title>A run of domestique in a terminal</title>
<rect ${size} rx="8" fill="#0d1117"/>
${lines.map(drawn).join("\n")}
</svg>
`,
);
