import { once } from "node:events";
import { chmodSync, existsSync } from "node:fs";
import { createServer } from "node:http";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { isOnPath } from "../../src/platform/programs.ts";
import { runChild } from "../../src/platform/supervise.ts";
import { configWithoutCredentials, withoutCredentials } from "../../src/sandbox/credentials.ts";
import { runConfined } from "../../src/sandbox/sandbox.ts";
import { seatbeltPrefix } from "../../src/sandbox/seatbelt.ts";
import { folder, PROJECT, repo } from "../support/sandbox.ts";
import { enter, hasSandbox } from "./support.ts";

let launches = 0;

/** What a shell script prints when it is confined to `checkout`. */
async function confined(checkout, script, { settings = {}, env, ...confinement } = {}) {
  enter(checkout, env);
  const logFile = `${checkout.scratch}/${launches++}.log`;
  await runConfined(
    ["sh", "-c", script],
    { settings, ...confinement },
    { cwd: checkout.path, logFile, timeoutMs: 60_000 },
  );
  return checkout.read(logFile);
}

describe.skipIf(!hasSandbox)("a confined command", () => {
  test("writes its checkout and temp folder, and nothing of the user's", async () => {
    const checkout = repo();
    const home = checkout.at(checkout.home).write({ cfg: "real" });
    const main = checkout.at("../main").write({ "a.js": "mine" });
    const output = await confined(
      checkout,
      `echo x > new; mktemp && echo temp ok; echo x > ~/cfg; echo x > ${main.path}/a.js; git config core.pager x; echo x > .git/hooks/post-commit`,
    );
    expect(output).toContain("temp ok");
    expect(checkout.read("new")).toBe("x\n");
    expect(home.read("cfg")).toBe("real");
    expect(main.read("a.js")).toBe("mine");
    expect(checkout.read(".git/config")).not.toContain("pager");
    expect(checkout.has(".git/hooks/post-commit")).toBe(false);
    expect(checkout.at("../tmp").tree()).toEqual({});
  });

  test("has no privilege, sees no other process, and can only read what is not hidden", async () => {
    const isReadOnly = "grep -Eq '^([^ ]+ ){4}/ ro[, ]' /proc/self/mountinfo";
    const script = `grep CapEff /proc/self/status; test -d /proc/${process.pid} || echo alone; ${isReadOnly} && echo read-only`;
    expect(await confined(repo(), script)).toMatch(/^CapEff:\s+0+\nalone\nread-only\n$/);
    // Below /tmp or a home folder the write succeeds, in a copy that is thrown away.
    const stray = `${PROJECT}/written-from-the-sandbox`;
    await confined(repo(), `touch "${stray}"`);
    expect(existsSync(stray)).toBe(false);
  });

  test("does not see a config folder that was moved out of the home folder", async () => {
    const env = { XDG_CONFIG_HOME: `${PROJECT}/templates` };
    expect(await confined(repo(), 'ls "$XDG_CONFIG_HOME" 2>/dev/null', { env })).toBe("");
  });

  test("is not shown a file of credentials just because it names one", async () => {
    const checkout = repo();
    const home = checkout.at(checkout.home).write({ ".tool/auth": "in-tool", id_rsa: "in-key" });
    expect(await confined(checkout, `cat ${home.join(".tool/auth")} ${home.join("id_rsa")}`)).not.toMatch(
      /in-(?:tool|key)/,
    );
  });

  test("sees no credential, until the user passes it", async () => {
    const checkout = repo();
    checkout.at(checkout.home).write({ ".aws/credentials": "in-aws", ".config/anytool/auth": "in-tool" });
    const env = { GITHUB_TOKEN: "in-env", KEYCLOAK_URL: "harmless" };
    const script = "cat ~/.aws/credentials ~/.config/anytool/auth /proc/*/environ; env";
    const output = await confined(checkout, script, { env });
    expect(output).toContain("KEYCLOAK_URL=harmless");
    expect(output).not.toMatch(/in-(?:aws|tool|env)/);
    const passed = await confined(checkout, script, {
      env,
      settings: { pass_env: ["GITHUB_*"], sandbox_read: ["~/.aws"] },
    });
    expect(passed).toMatch(/in-aws.*in-env/s);
    expect(passed).not.toContain("in-tool");
  });

  test("has the toolchains, caches and registry settings of the home folder, without their logins", async () => {
    const checkout = repo().program("npm", "");
    const home = checkout.at(checkout.home).write({
      "odd/sdk/bin/tool": '#!/bin/sh\ncat "$(dirname "$(readlink -f "$0")")/../lib/data"\n',
      "odd/sdk/lib/data": "tool works\n",
      "odd/notes": "in-notes",
      ".npm/entry": "cached\n",
      ".gitconfig":
        "[user]\n\tname = Rider\n[http]\n\textraheader = Authorization: Bearer in-git\n\textraheader = X-Login: in-git\n",
      ".npmrc": "registry=http://registry.example/\n//registry.example/:_authToken=in-npmrc\n",
    });
    chmodSync(home.join("odd/sdk/bin/tool"), 0o755);
    home.link(".local/bin/tool", "../../odd/sdk/bin/tool");
    home
      .link(".local/bin/notes", "../../odd/notes")
      .link(".nvm", "dotfiles/nvm")
      .write({ "dotfiles/nvm/bin/x": "", "dotfiles/nvm/alias": "lts\n" });
    const env = { PATH: `${home.join(".nvm/bin")}:${home.join(".local/bin")}:${home.path}:${checkout.env.PATH}` };
    const script =
      'tool; git config --global -l; cat "$NPM_CONFIG_USERCONFIG" ~/.npmrc ~/odd/notes ~/.nvm/alias ~/.npm/entry';
    const output = await confined(checkout, script, { env });
    expect(output).toMatch(/tool works.*user.name=Rider.*registry=http.*lts.*cached/s);
    expect(output).not.toMatch(/in-(?:git|npmrc|notes)/);
  });

  test("has git's included settings and pnpm's registry, without their logins", async () => {
    const checkout = repo();
    checkout.at(checkout.home).write({
      ".gitconfig": '[include]\npath = .work\n[alias]\nsay = "!echo \\"a\\\\b\\""\n',
      ".work":
        '[url "https://me:in-url@example.com/"]\ninsteadOf = work:\n[github]\ntoken = in-git\n[commit]\ngpgSign\n',
      ".config/pnpm/config.yaml": "minimumReleaseAge: 1440\n",
      ".config/pnpm/auth.ini": "registry=http://registry.example/\n//registry.example/:_authToken=in-pnpm\n",
    });
    expect(
      await confined(
        checkout,
        'git config --global -l | grep -vi sign; git config commit.gpgsign; cat "$XDG_CONFIG_HOME"/pnpm/*',
      ),
    ).toBe(
      'url.https://example.com/.insteadof=work:\nalias.say=!echo "a\\b"\nfalse\nregistry=http://registry.example/\nminimumReleaseAge: 1440\n',
    );
  });

  test("reads the objects that its checkout borrows, and a script that it names", async () => {
    const main = repo({ "a.txt": "one\n" }).write({
      ".env": "in-main",
      "../check.sh": "git show HEAD:a.txt; cat ../repo/.env",
    });
    main.git("clone", "-q", "--shared", ".", "../checkout");
    const output = await confined(main.at("../checkout"), `sh ${main.join("../check.sh")}`, { hidden: [main.path] });
    expect(output).toMatch(/^one\n.*No such file/);
  });

  test("has a loopback of its own, unless the user lets it reach a local server", async () => {
    const server = createServer((_, response) => response.end("database"));
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void server.close().closeAllConnections());
    const { port } = server.address();
    const listen = `node -e 'const s = net.createServer().listen(${port}, "127.0.0.1", () => { console.log("listening"); s.close() })'`;
    const connect = `node -e 'fetch("http://127.0.0.1:${port}").then((r) => r.text()).then(console.log, () => console.log("refused"))'`;
    expect(await confined(repo(), `${listen}; ${connect}`)).toBe("listening\nrefused\n");
    expect(await confined(repo(), connect, { settings: { sandbox_network: "host" } })).toBe("database\n");
  });
});

test("credentials are told from other variables by whole words, and by their values", () => {
  const secret = {
    ...{ ANTHROPIC_API_KEY: "x", PGPASSWORD: "x", DATABASE_URL: "x", SSH_AUTH_SOCK: "x", npm_config__authToken: "x" },
    ...{ MY_SERVICE: "https://me:pw@example.com", DEPLOY: `ghp_${"a1B2".repeat(9)}` },
  };
  const harmless = {
    KEYCLOAK_URL: "x",
    TOKENIZERS_PARALLELISM: "x",
    GIT_AUTHOR_NAME: "x",
    PWD: "/",
    PATH: "/bin",
    GIT_CONFIG_KEY_0: "a.b",
  };
  expect(Object.keys(withoutCredentials({ ...secret, ...harmless }))).toEqual(Object.keys(secret));
});

test("a registry's address outlasts the login in it", () => {
  expect(configWithoutCredentials("[global]\r\nindex-url = https://me:pw@example.com/simple\r\npassword = x\r\n")).toBe(
    "[global]\r\nindex-url = https://example.com/simple\r\n",
  );
});

test("a path reaches Seatbelt as a parameter, never as profile text", () => {
  const path = '/Users/a") (allow default';
  const [, , profile, ...parameters] = seatbeltPrefix({ rules: [{ path, access: "hidden" }], network: "host" });
  expect(profile).not.toContain("/Users");
  expect(parameters).toEqual(["-D", `P0=${path}`]);
});

const hasTools = isOnPath("ps") && isOnPath("timeout");
test.skipIf(!hasTools).each(["linux", "darwin"])(
  "on %s, a stop ends the process groups that a command made",
  async (platform) => {
    const here = folder();

    vi.spyOn(process, "platform", "get").mockReturnValue(platform);
    onTestFinished(() => vi.restoreAllMocks());
    const stop = new AbortController();
    let pid: string;
    const onLine = (line) => {
      pid ??= line;
      stop.abort();
    };
    const command = ["sh", "-c", "timeout 60 sh -c 'echo $$; exec sleep 59'; :"];
    await runChild(command, {
      cwd: here.path,
      logFile: here.join("log"),
      timeoutMs: 60_000,
      signal: stop.signal,
      onLine,
    });
    await expect.poll(() => here.run("ps", ["-o", "stat=", "-p", pid]).stdout).not.toMatch(/^\s*[^Z\s]/);
  },
);
