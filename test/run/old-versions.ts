// v1/ and v2/ hold what the released 1.0.0 and 2.0.0 left behind: see record.sh in each.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { folder } from "../support/sandbox.ts";
import { withNotes } from "./support.ts";

export function leftByOldVersion(name, release = "v1") {
  const repo = withNotes(folder());
  const saved = readFileSync(join(import.meta.dirname, `${release}/${name}.json`), "utf8");
  const {
    pack,
    refs,
    runs = {},
    notes = {},
    files = {},
  } = JSON.parse(release === "v1" ? saved : saved.replaceAll("/old", repo.path));
  repo.git("init", "-q", "-b", "main");
  repo.run("git", ["index-pack", "--stdin"], { input: Buffer.from(pack, "base64") });
  repo.run("git", ["update-ref", "--stdin"], { input: refs });
  repo.git("reset", "-q", "--hard");
  repo.at(".git/domestique-runs").write(runs);
  repo.notes.write(notes);
  repo.write(files).git("reset", "-q");
  return repo;
}
