// Which variables reach an agent, a check and a setup.
import { describe, expect, test } from "vitest";
import { agentProblems } from "../../src/agents/preflight.ts";
import { resolveAgent } from "../../src/agents/resolve.ts";
import { runAgent } from "../../src/agents/run.ts";
import { runConfined } from "../../src/sandbox/sandbox.ts";
import { project, run, WRITE } from "../run/support.ts";
import { repo } from "../support/sandbox.ts";
import { enter, hasSandbox } from "./support.ts";

const TOKEN = `ghp_${"a1B2".repeat(9)}`;

/** A `copilot` that is logged in only by GH_TOKEN, and runs `script` as the real one runs a model's command. */
function withCopilot(folder, script) {
  return folder.program(
    "copilot",
    `case "$*" in --version) echo 9.0.0; exit;; *no-such-agent*) test "$GH_TOKEN" || echo No authentication information found; exit;; esac
bash -c '${script}'; echo '{"type":"assistant.message","data":{"content":"DONE"}}'; echo '{"type":"result"}'`,
  );
}

test.skipIf(!hasSandbox)(
  "a client's agent gets known and passed variables, while a check and a command keep more",
  () => {
    const repo = withCopilot(project(), "env >a/seen.txt");
    const toolchain = { NODE_ENV: "test", ACME_SDK: "/usr/lib" };
    Object.assign(repo.env, toolchain, {
      GH_TOKEN: "x",
      DEPLOY_HOOK: "hush",
      CARGO_REGISTRY_TOKEN: "hush",
      STAGE: "qa",
    });
    const check_command = 'test "$DEPLOY_HOOK" = hush';
    const { code, output } = run(repo, { executor: "copilot", reviewer: "none", check_command, pass_env: ["STAGE"] });
    expect(code, output).toBe(0);
    const seen = repo.git("show", "domestique/arc:a/seen.txt");
    for (const line of ["NODE_ENV=test", "ACME_SDK=/usr/lib", "STAGE=qa", "DOMESTIQUE_TASK=a"])
      expect(seen).toContain(line);
    expect(seen).not.toContain("hush");
    expect(run(repo, { arc_id: "own", worker: `test "$DEPLOY_HOOK$GH_TOKEN" = hushx && { ${WRITE}; }` }).code).toBe(0);
  },
);

test("a login in the repository's git config reaches no checkout", () => {
  const repo = project();
  repo.git("config", "remote.origin.url", "https://me:hush@example.com/a");
  repo.git("config", "submodule.lib.url", "HTTPS://hush@example.com/lib");
  repo.git("config", "remote.https://me:hush@example.com/b.promisor", "true");
  repo.git("config", "http.https://example.com/.extraheader", "AUTHORIZATION: basic hush");
  const look = hasSandbox ? 'git config -l; cat "$DOMESTIQUE_MAIN_CHECKOUT/.git/config"' : "git config -l";
  const { code, output } = run(repo, {
    check_command: `! { ${look}; } | grep hush`,
    worker: `git config -l >"$NOTES/config"; ${WRITE}`,
  });
  expect(code, output).toBe(0);
  expect(repo.notes.read("config")).toContain("example.com/lib");
  expect(repo.notes.read("config")).not.toContain("hush");
});

describe.each(["on", "off"])("in a run that uses the forge, with the sandbox %s", (sandbox) => {
  const settings = { sandbox, withholdsForgeLogin: true, pass_env: ["*"], sandbox_read: ["~/.config/gh"] };
  const LOOK =
    'env; git config -l; echo "gh has: $(ls -A "$GH_CONFIG_DIR" 2>&1)."; echo host=example.com | sed "i protocol=https" | git credential fill';

  function loggedIn() {
    const checkout = repo();
    checkout.at(checkout.home).write({
      ".config/gh/hosts.yml": `oauth_token: ${TOKEN}\n`,
      password: `username=me\npassword=${TOKEN}\n`,
      ".gitconfig": `[credential]\nhelper = "!cat ~/password #"\n[url "https://${TOKEN}@example.com/"]\ninsteadOf = a:\n`,
    });
    enter(checkout, {
      ...{ GH_TOKEN: TOKEN, BREW: `Bearer ${TOKEN}`, SSH_AUTH_SOCK: "/run/agent", NPM_TOKEN: "passed" },
      ...{
        GIT_CONFIG_PARAMETERS: "'http.extraheader'='Authorization: hush' 'my.kept=it'\\''s'",
        GIT_TERMINAL_PROMPT: "0",
      },
    });
    return checkout;
  }

  function expectNoLogin(output) {
    expect(output).toMatch(/NPM_TOKEN=passed.*my\.kept=it's.*gh has: \./s);
    for (const secret of [TOKEN, "hush", "/run/agent"]) expect(output).not.toContain(secret);
  }

  test("a check or a setup gets no part of its login", async () => {
    const checkout = loggedIn();
    const look = sandbox === "on" && hasSandbox ? `${LOOK}; cat ~/.config/gh/hosts.yml` : LOOK;
    const logFile = checkout.join("../log");
    await runConfined(["sh", "-c", look], { settings }, { cwd: checkout.path, logFile, timeoutMs: 60_000 });
    expectNoLogin(checkout.read(logFile));
  });

  test("nor does an agent that is the user's command", async () => {
    const { path } = loggedIn();
    const agent = await resolveAgent(path, "implementer", "command", LOOK);
    expectNoLogin((await runAgent(agent, { folder: path, brief: "", sandbox: { settings }, timeoutMs: 60_000 })).text);
  });

  test.skipIf(!hasSandbox)("a client that needs the token starts only if its commands are confined", async () => {
    const { path } = withCopilot(loggedIn(), ":");
    const problems = await agentProblems([await resolveAgent(path, "implementer", "copilot")], settings);
    const refusal = expect.stringMatching(/GitHub login that this run pushes with.*copilot login.*sandbox on/);
    expect(problems).toEqual(sandbox === "on" ? [] : [refusal]);
  });
});
