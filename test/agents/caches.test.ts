// The user's tool caches, as a run's setup and checks find them.
import { utimesSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { project, run } from "../run/support.ts";
import { hasOverlay, hasSandbox } from "./support.ts";

const JAR = ".m2/repository/com/acme/only.jar";

/** `mvn` stands for any tool that has a cache: it runs its arguments there. */
function withMaven() {
  const repo = project().program("mvn", 'cd ~/.m2/repository && eval "$*"');
  return { repo, home: repo.at(repo.home).write({ [JAR]: "mine\n" }) };
}

function expectPass(repo, keys) {
  const { code, output } = run(repo, keys);
  expect(code, output).toBe(0);
}

describe.skipIf(!hasSandbox).each(["as this system can", "where there is no overlay"])("%s", (system) => {
  const start = () => {
    const made = withMaven();
    if (system.includes("no overlay")) made.repo.program("unshare", "exit 1");
    return made;
  };

  test("commands read the user's cache, and cannot change it", () => {
    const { repo, home } = start();
    const before = home.at(".m2/repository").tree();
    const careless = "echo broken >com/acme/only.jar && touch new && rm -r com";
    expectPass(repo, {
      setup_command: "mvn grep mine com/acme/only.jar || test $DOMESTIQUE_TASK = a",
      check_command: `test $DOMESTIQUE_TASK = a && mvn '${careless}'`,
    });
    expect(home.at(".m2/repository").tree()).toEqual(before);
    expectPass(repo, { arc_id: "later", setup_command: "mvn grep mine com/acme/only.jar" });
  });

  test("a download is there for another project, until the user has a newer one", () => {
    const { repo, home } = start();
    expectPass(repo, { setup_command: "mvn 'mkdir -p org/dep && echo old >org/dep/a.jar && chmod a-w org/dep'" });
    expect(home.has(".m2/repository/org")).toBe(false);

    const other = repo.at("../other").write({ "a/one.txt": "" });
    other.git("init", "-q", "-b", "main");
    expectPass(other.commit(), { check_command: "mvn grep old org/dep/a.jar" });

    home.write({ ".m2/repository/org/dep/a.jar": "new\n", ".m2/repository/org/dep/b.jar": "new\n" });
    utimesSync(home.join(".m2/repository/org/dep/a.jar"), 0, 0);
    expectPass(repo, { arc_id: "later", setup_command: "mvn 'grep new org/dep/a.jar && grep new org/dep/b.jar'" });
  });
});

test.skipIf(!hasOverlay)("what one check does to a cached file reaches no other", () => {
  const { repo } = withMaven();
  const intact = "grep mine com/acme/only.jar && grep kept com/download";
  expectPass(repo, {
    setup_command: "mvn 'test -e com/download || echo kept >com/download'",
    check_command: `mvn '${intact} && rm -r com && mkdir -p com/acme && echo broken >com/acme/only.jar'`,
  });
});

test.skipIf(!hasOverlay)("a link left in a cache does not lead a later download out of it", () => {
  const { repo, home } = withMaven();
  expectPass(repo, { setup_command: "mvn ln -sfn ~ out" });
  expectPass(repo, { arc_id: "later", setup_command: "mvn 'rm out && mkdir out && touch out/planted'" });
  expect(home.has("planted")).toBe(false);
});

test.skipIf(!hasSandbox)("a cache that the user lets commands write is their own", () => {
  const { repo, home } = withMaven();
  expectPass(repo, { check_command: "mvn touch installed", sandbox_write: ["~/.m2"] });
  expect(home.has(".m2/repository/installed")).toBe(true);
});
