import { cpus } from "node:os";
import { markdownTable, type Row } from "./measure.ts";

const SUITES: string[] = [
  "install",
  "commands",
  "hooks",
  "packs",
  "secrets",
  "session",
  "review",
  "run",
  "gate",
  "proof",
  "repos",
  "waiting",
  "records",
];

const named: string[] = process.argv.slice(2);
const unknown: string | undefined = named.find((name) => !SUITES.includes(name));
if (unknown) {
  console.error(`There is no suite called ${unknown}. Name any of: ${SUITES.join(", ")}.`);
  process.exit(2);
}

console.log(`Medians of whole processes on ${cpus().length} × ${cpus()[0]?.model}, ${process.platform}.`);
console.log("The ratio is our cost over the baseline's: lower is better.");
for (const name of named.length > 0 ? named : SUITES) {
  const { suite }: { suite: () => Row[] | Promise<Row[]> } = await import(`./${name}.ts`);
  console.log(`\n## ${name}\n\n${markdownTable(await suite())}`);
}
