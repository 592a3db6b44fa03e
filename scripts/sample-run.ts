// The project that the manual's pictures show. Everything runs for real, but scripts stand in for the models.
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { PROJECT } from "./project.ts";

const PLAN = `# Discount codes

Let a customer take a percentage off the cart.

## Tasks

- [ ] Let an empty cart total 0
- [ ] Take a percentage off the total
`;

/** Its first test of task 1 is hollow: it passes with or without the fix. Task 2 leaves a branch untested. */
const WORKER = `add_test() { echo "test('$1', () => assert.equal($2));" >> test/cart.test.js; }
case $DOMESTIQUE_TASK-$DOMESTIQUE_ATTEMPT in
  1-1) sed -i 's/a + b/&, 0/' cart.js; add_test 'totals one price' 'cart.total([4]), 4' ;;
  1-2) sed -i '$d' test/cart.test.js; add_test 'totals an empty cart' 'cart.total([]), 0'
    echo 'The sum now starts from 0.' ;;
  2-*) cat >> cart.js <<'CODE'

exports.discounted = (prices, percent) => {
  if (percent > 100) {
    throw new RangeError('A discount is at most 100%');
  }
  return (exports.total(prices) * (100 - percent)) / 100;
};
CODE
    add_test 'takes 10% off' 'cart.discounted([20, 30], 10), 45'
    echo 'Added discounted(), which refuses more than 100%.' ;;
esac`;

const FILES: Record<string, string> = {
  "package.json": '{ "scripts": { "test": "node --test" } }\n',
  "cart.js": "exports.total = (prices) => prices.reduce((a, b) => a + b);\n",
  "test/cart.test.js": `const assert = require('node:assert');
const { test } = require('node:test');
const cart = require('../cart.js');

test('totals the prices', () => assert.equal(cart.total([1, 2]), 3));
`,
  "plan.md": PLAN,
};

const home: string = realpathSync(mkdtempSync(join(tmpdir(), "picture-")));
process.on("exit", () => rmSync(home, { recursive: true, force: true }));

export const SHOP: string = join(home, "shop");

function write(path: string, text: string): void {
  mkdirSync(dirname(join(SHOP, path)), { recursive: true });
  writeFileSync(join(SHOP, path), text);
}

/** What a command prints on a terminal. */
export function inShop(command: string): string {
  const env = { PATH: `${join(PROJECT, "dist")}:${process.env.PATH}`, HOME: home, TERM: "xterm" };
  const typed = `stty cols 110 rows 50; ${command.replace(/\bdom\b/, "domestique")}`;
  return execFileSync("script", ["-qec", typed, "/dev/null"], { cwd: SHOP, env, encoding: "utf8" });
}

for (const [path, text] of Object.entries(FILES)) write(path, text);
inShop("git init -qb main && git config user.name shop && git config user.email shop@example.com");
inShop("git add . && git commit -qm 'Add the cart'");
write(
  ".git/domestique/config.yaml",
  JSON.stringify({ worker_command: WORKER, reviewer_command: "echo PASS", max_workers: 1 }),
);
