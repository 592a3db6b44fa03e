// Photographs the page of a real run as docs/page.png. It needs Chromium. Run `npm run build` first.
import { join } from "node:path";
import { quote } from "shell-quote";
import { PROJECT } from "./project.ts";
import { inShop, SHOP } from "./sample-run.ts";

inShop("dom run plan.md");
inShop(
  quote([
    ...["chromium", "--headless", "--no-sandbox", "--hide-scrollbars", "--disable-lcd-text", "--window-size=900,1115"],
    `--screenshot=${join(PROJECT, "docs/page.png")}`,
    join(SHOP, ".git/domestique-runs/plan/report.html"),
  ]),
);
