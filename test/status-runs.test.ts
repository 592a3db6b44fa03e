import { expect, test } from "vitest";
import { project, run } from "./run/support.ts";
import { BINARY } from "./support/sandbox.ts";

test("status mentions a run while it is going, and neither a finished nor a damaged one", () => {
  const repo = project();
  const worker = `(cd "$REPO"; ${BINARY} status; ${BINARY} status --json > "$NOTES/json") > "$NOTES/status"; echo x > a/new.txt`;
  run(repo, { worker });
  expect(repo.notes.read("status")).toContain(
    "The run arc is going, with 0 of 1 done. See `domestique runs show arc`.",
  );
  expect(JSON.parse(repo.notes.read("json")).runs).toMatchObject([{ name: "arc", isGoing: true, asking: [] }]);
  expect(repo.dom("status").stdout).not.toContain("The run");
  repo.write({ ".git/domestique-runs/arc/events.jsonl": "damage\n" });
  expect(repo.dom("status")).toMatchObject({ code: 0, stderr: "" });
});
