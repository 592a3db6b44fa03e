// What a run asks of its agents before and while they work, with scripts in place of the clients.
import { expect, test } from "vitest";
import { job, landed, PASS, project, run } from "../run/support.ts";
import { BINARY } from "../support/sandbox.ts";
import { hasSandbox } from "./support.ts";

/** A `claude` that notes its role and arguments, and writes a file. */
function withClaude(repo, version = "2.1.358") {
  return repo.program(
    "claude",
    `case $1 in --version) echo "${version} (Claude Code)"; exit;; auth) exit;; esac
echo "$*" > "$NOTES/args"; while [ $1 != --append-system-prompt-file ]; do shift; done; cat $2 > "$NOTES/role"
echo new > a/new.txt; echo '{"type":"result","result":"DONE"}'`,
  );
}

const REFUSED = 'echo "bwrap: No permissions to create new namespace" >&2; exit 1';

test("a client that is too old stops the run before it is launched", () => {
  const repo = withClaude(project(), "2.1.250");
  const { code, output } = run(repo, { executor: "claude", sandbox: "off" });
  expect(code).toBe(2);
  expect(output).toMatch(/Claude Code 2\.1\.250 is too old.*or later.*npm install/);
  expect(repo.notes.has("args")).toBe(false);
});

test.skipIf(process.platform !== "linux")("where no sandbox starts, a client is not launched, and a command is", () => {
  const repo = withClaude(project()).program("bwrap", REFUSED);
  const { code, output } = run(repo, { executor: "claude" });
  expect(code).toBe(2);
  expect(output).toMatch(/sandbox cannot start \(bwrap: No permissions.*--sandbox off/);
  expect(repo.notes.has("args")).toBe(false);

  repo.env.GITHUB_TOKEN = "dummy";
  expect(run(repo, { check_command: 'test -z "$GITHUB_TOKEN"' }).code).toBe(0);
});

test.runIf(process.platform === "linux")(
  "a sandbox that starts and gives up a canary is refused, by a run and by doctor",
  () => {
    const repo = withClaude(project()).program("bwrap", 'while [ "$1" != -- ]; do shift; done; shift; exec "$@"');
    const { code, output } = run(repo, { executor: "claude" });
    expect(code).toBe(2);
    expect(output).toMatch(/could read a file in your home folder.*change its checkout's git hooks.*--sandbox off/);
    expect(repo.notes.has("args")).toBe(false);
    expect(repo.program("claude", "echo 9.0.0").dom("doctor").stdout).toMatch(
      /warning +sandbox +The sandbox does not hold/,
    );
    expect(repo.at(repo.home).find(/canary/)).toEqual([]);
  },
);

test.skipIf(!hasSandbox)("on WSL, a check finds neither the home folder's second name nor the way to Windows", () => {
  const repo = project().write({ "../home/secret": "mine" });
  const wsl = `mount -t tmpfs none /mnt && mount -t tmpfs none /run && mkdir -p /mnt/wslg/distro /mnt/again /run/WSL &&
touch /run/WSL/interop && mount --bind "$HOME" /mnt/wslg/distro && mount --bind "$HOME/.." /mnt/again && exec "$@"`;
  const check_command = "test -d /mnt/again && ! ls /run/WSL/* /mnt/wslg/distro/secret /mnt/again/home/secret | grep .";
  const { code, output } = repo.run("unshare", [
    "-Urm",
    "sh",
    "-c",
    wsl,
    "sh",
    BINARY,
    ...job(repo, { check_command }),
  ]);
  expect(code, output).toBe(0);
});

test("a path to let in must exist", () => {
  expect(run(project(), { sandbox_read: ["~/nosuch"] }).output).toContain("~/nosuch, which does not exist");
});

test.skipIf(!hasSandbox)("a test that a worker wrote sees no token, and cannot harm the user's files", () => {
  const repo = project({ "a/test.sh": "", ".gitignore": ".env\n" }).write({
    ".env": "KEY=mine",
    "../home/cfg": "real",
  });
  repo.env.GITHUB_TOKEN = "dummy";
  const careless = 'echo x > ~/cfg; echo x > "$REPO/.env"; ! grep mine "$REPO/.env" && test -z "$GITHUB_TOKEN"';
  const { code, output } = run(repo, {
    worker: `echo '${careless}' > a/test.sh`,
    check_command: "sh a/test.sh",
    review: PASS,
  });
  expect(code, output).toBe(0);
  expect(repo.read("../home/cfg")).toBe("real");
  expect(repo.read(".env")).toBe("KEY=mine");
});

test("the installed roles are used, with the user's edits and pins", () => {
  const repo = withClaude(project());
  repo.dom("--platform", "claude");
  repo
    .edit(".claude/agents/implementer.md", "model: sonnet", "model: haiku")
    .append(".claude/agents/implementer.md", "Mind the tabs.\n");
  repo.append(".claude/agents/reviewer.md", "Mind the commas.\n");
  expect(run(repo, { executor: "claude", sandbox: "off", review: PASS }).code).toBe(0);
  expect(repo.notes.read("args")).toContain("--model haiku");
  expect(repo.notes.read("role")).toContain("Mind the tabs.");
  expect(repo.notes.read("reviewer-a-1")).toContain("Mind the commas.");
});

test("an agent of the user's own that has a role's name is not that role", () => {
  const holidays = "---\nname: implementer\ndescription: Trips\nmodel: haiku\n---\nYou plan HOLIDAYS.\n";
  const repo = withClaude(project()).write({ "../home/.claude/agents/implementer.md": holidays });
  expect(run(repo, { executor: "claude", reviewer: "none", sandbox: "off" }).code).toBe(0);
  expect(repo.notes.read("role")).toContain("You are the implementer");
  expect(repo.notes.read("args")).toContain("--model sonnet");
});

test("a secret beside the change is masked in the reviewer's brief", () => {
  const repo = project({ "a/keys.js": `key = "AKIA${"QWERTYUIOPASDFGH"}";\n` });
  run(repo, { worker: "echo // >> a/keys.js", review: PASS });
  expect(landed(repo)).toEqual(["M a/keys.js"]);
  expect(repo.notes.read("reviewer-a-1")).toContain('key = "[withheld]"');
});
