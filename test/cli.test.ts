import { expect, test } from "vitest";
import { folder } from "./support/sandbox.ts";

test("the binary loads nothing from the folder that it runs in", () => {
  const here = folder({
    ".env": "DOMESTIQUE_TEMPLATES=/nowhere\n",
    "bunfig.toml": 'preload = ["./preload.js"]\n',
    "preload.js": 'require("fs").writeFileSync("ran", "")\n',
  });
  expect(here.dom("--version").stdout).toMatch(/^\d+\.\d+\.\d+\n$/);
  expect(here.has("ran")).toBe(false);
});
