// report.html in a real Chromium.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";
import { test as anywhere, expect, onTestFinished } from "vitest";
import { findProgram } from "../../src/platform/programs.ts";
import { eventfulRun, HOSTILE, hostileRun, pagePath } from "../page/support.ts";
import { project, run, slice } from "../run/support.ts";
import { installed } from "./support/tools.ts";

const executablePath = findProgram("chromium");
const test = anywhere.skipIf(!executablePath);
const { chromium } = createRequire(import.meta.url)(installed("browser/node_modules/playwright-core"));

async function opened(repo) {
  const browser = await chromium.launch({ executablePath, env: repo.env });
  onTestFinished(() => browser.close());
  const page = await browser.newPage({ offline: true });
  const [requests, messages] = [[], []];
  page.on("request", (request) => requests.push(request.url())).on("console", (it) => messages.push(it.text()));
  await page.goto(pathToFileURL(pagePath(repo)).href);
  return { page, requests, messages };
}

const overflowOf = (page) => page.evaluate("document.documentElement.scrollWidth - innerWidth");

test("it fits a phone and a desktop, in light and dark, and breaks no rule of accessibility", async () => {
  const { page } = await opened(eventfulRun());
  await page.evaluate(readFileSync(installed("browser/node_modules/axe-core/axe.min.js"), "utf8"));
  const backgrounds = new Set();
  for (const colorScheme of ["light", "dark"])
    for (const width of [320, 1280]) {
      await page.emulateMedia({ colorScheme });
      await page.setViewportSize({ width, height: 5000 });
      const { violations } = await page.evaluate("axe.run()");
      const broken = violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`);
      expect(broken, `${colorScheme} at ${width}`).toEqual([]);
      expect(await overflowOf(page), `${colorScheme} at ${width}`).toBe(0);
      backgrounds.add(await page.evaluate("getComputedStyle(document.body).backgroundColor"));
    }
  expect(backgrounds.size).toBe(2);
  expect(await page.locator("tr.untested").allInnerTexts()).toContainEqual(expect.stringContaining("RangeError"));
});

test("nobody's text runs or loads anything, or makes the page wider", async () => {
  const { page, requests, messages } = await opened(hostileRun("wide".repeat(200)));
  expect(await page.title()).toBe("arc · domestique");
  expect(await page.locator("script, img").count()).toBe(0);
  expect(await page.locator("#task-a h3").innerText()).toContain(HOSTILE);
  expect(requests).toHaveLength(1);
  expect(messages).toEqual([]);
  await page.setViewportSize({ width: 320, height: 5000 });
  expect(await overflowOf(page)).toBe(0);
});

test("in a run of 200 tasks, the keyboard leads from a question to its task, and opens the next", async () => {
  const repo = project();
  const worker = `mkdir $DOMESTIQUE_TASK; seq 100 > $DOMESTIQUE_TASK/new.txt
    [ $DOMESTIQUE_TASK != t150 ] || echo 'NEEDS-DECISION: Which?'`;
  run(repo, { worker, check_command: "true", slices: Array.from({ length: 200 }, (_, at) => slice(`t${at}`)) });
  const { page } = await opened(repo);
  const focused = () => page.evaluate("document.activeElement.innerText");
  const tabTo = async (text) => {
    for (let presses = 0; presses < 8 && !text.test(await focused()); presses++) await page.keyboard.press("Tab");
    expect(await focused()).toMatch(text);
  };
  expect(await page.locator(".task[open]").count()).toBe(1);
  await tabTo(/^Task t150/);
  await page.keyboard.press("Enter");
  expect((await page.locator("#task-t150").boundingBox()).y).toBeLessThan(50);
  await tabTo(/^t151/);
  expect(await page.evaluate("getComputedStyle(document.activeElement).outlineStyle")).toBe("solid");
  await page.keyboard.press("Enter");
  expect(await page.locator("#task-t151 .path").isVisible()).toBe(true);
});
