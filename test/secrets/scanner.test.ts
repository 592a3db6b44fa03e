import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { UserError } from "../../src/platform/errors.ts";
import { scanMessage } from "../../src/secrets/history.ts";
import { parseRuleList, RULE_LIST } from "../../src/secrets/rule-list.ts";
import { Scanner } from "../../src/secrets/scanner.ts";
import { ASSIGNED, AWS_KEY, filled, HARMLESS, TOKENS } from "./dummies.ts";

const builtIn = new Scanner([]);
const withList = (text) => new Scanner([parseRuleList(text, "list")]);

describe("the built-in rules", () => {
  test.each([...TOKENS.map((token) => ["notes.txt", `use ${token} here`]), ...ASSIGNED])(
    "find and mask the secret in %s: %j",
    (path, template) => {
      const text = filled(template);
      expect(builtIn.scanText(text, path)).not.toEqual([]);
      const masked = builtIn.mask(text, path);
      expect(masked).toContain("[withheld]");
      expect(builtIn.scanText(masked, path)).toEqual([]);
      expect(masked.split("\n")).toHaveLength(text.split("\n").length);
    },
  );

  test.each(HARMLESS)("find nothing in %s: %j", (path, template) => {
    expect(builtIn.scanText(filled(template), path)).toEqual([]);
  });

  test("a service's token is found in a test too", () => {
    expect(builtIn.scanText(AWS_KEY, "test/a.test.js")).toMatchObject([{ rule: "L-04 AWS key", line: 1 }]);
    expect(builtIn.scanText(`AKIA${"ZQXJWKVB"}HFDNRTPC`, "test/a.test.js")).toHaveLength(1);
    expect(builtIn.scanText(`AKIA${"ABCDEFGH"}IJKLMNOP`, "test/a.test.js")).toEqual([]);
  });

  test.each([
    ["DB_PASSWORD=«=hunter2hunter2»\r\n", "DB_PASSWORD=[withheld]\r\n"],
    ["+  api_key: «h16»\n", "+  api_key: [withheld]\n"],
    ["const secret = '«=hunter2hunter2»';", "const secret = '[withheld]';"],
    ["redis://:«=swordfish»@cache", "redis://:[withheld]@cache"],
    ["+-----BEGIN PRIVATE KEY-----\n+«b64»\n+«b9»=\n", "+-----BEGIN PRIVATE KEY-----\n+[withheld]\n+[withheld]\n"],
    ["token: oauth2AccessToken", "token: oauth2AccessToken"],
  ])("masking %j changes only the secret", (template, expected) => {
    expect(builtIn.mask(filled(template))).toBe(expected);
  });

  test.each([".env", "api/.ENV.production", "id_ed25519", "tls/server.pem", ".npmrc", "secrets.yaml", ".aws/config"])(
    "%s is a credentials file",
    (path) => expect(builtIn.isCredentialsFile(path)).toBe(true),
  );

  test.each([".env.example", "src/credentials.ts", "id_rsa.pub", "tokens.json", "bin/auth", "locales/en/auth.json"])(
    "%s is no credentials file",
    (path) => expect(builtIn.isCredentialsFile(path)).toBe(false),
  );

  test("data that holds a token is a credentials file, and code is not", () => {
    expect(builtIn.isCredentialsFile("dump.json", AWS_KEY)).toBe(true);
    expect(builtIn.isCredentialsFile("a.js", AWS_KEY)).toBe(false);
  });

  test("a diff is masked by the rules for each of its files", () => {
    const code = "+++ b/a.js\n+password: base64String,\n";
    const settings = (value) => `+++ b/a.yml\n+- name: TOKEN\n+  value: ${value}\n+++ b/.netrc\n password ${value}\n`;
    expect(builtIn.mask(code + settings(filled("«a20»")))).toBe(code + settings("[withheld]"));
  });

  test("in a diff, only added lines count, even those that look like headers", () => {
    const diff = `--- a/a\n+++ "b/caf\\303\\251\\t"\n@@ -1,2 +1,3 @@\n ${AWS_KEY}\n-${AWS_KEY}\n+++ b/other\n+${AWS_KEY}\n`;
    expect(builtIn.scanDiff(diff)).toMatchObject([{ path: "café\t", line: 3 }]);
  });
});

describe("a rule list", () => {
  const TEXT = "Signed by Acme Müller.";

  test.each([
    "customer: Acme",
    "customer:Acme",
    "customer : Acme # a big one",
    'customer: "Acme"',
    "customer: /acme/i",
    "- customer: Acme",
    "\ufeffcustomer: Acme\r\n",
    "customers: Globex, Acme",
    "customers: Globex\\|Acme",
    "L-03 (customers): Acme",
    "Kunde Müller: Acme",
    "c: \\<Acme\\>",
    "c: \\p{Lu}cme",
    "c: (?i)\\bMÜLLER\\b",
    `c: ${"Müller".normalize("NFD")}`,
    "Acme",
  ])("the rule %j matches", (rule) => {
    expect(withList(rule).scanText(TEXT)).toHaveLength(1);
    expect(withList(rule).scanText("Signed by nobody.")).toEqual([]);
  });

  test.each([
    ["c: Acme (UK)", "Acme (UK)"],
    ["c: Globex, Acme (UK)", "Acme (UK)"],
    ["c: (?i)a+b partners", "A+B Partners"],
  ])("the rule %j matches the name as it is typed", (rule, name) => {
    expect(withList(rule).mask(`Bill ${name} today.`)).toBe("Bill [withheld] today.");
  });

  test.each([
    ["decomposed", TEXT.normalize("NFD")],
    ["Latin-1", Buffer.from(TEXT, "latin1").toString()],
  ])("a name matches in %s text", (_, text) => {
    expect(withList("c: Müller").scanText(text)).toHaveLength(1);
  });

  test.each([
    ["https://wiki\\.acme", "https://wiki.acme", "//wiki.acme"],
    ["pin:\\s*\\d+", "pin: 12", "12"],
    ["ticket: see #\\d+", "see #12", "see"],
    ["id: ^A\\d$", "x\r\nA1\r\nx", "xA1"],
  ])("the rule %j keeps its meaning as a regular expression", (rule, found, clean) => {
    expect(withList(rule).scanText(found)).toHaveLength(1);
    expect(withList(rule).scanText(clean)).toEqual([]);
  });

  test.each([
    ["file:*.pem", "tls/a.pem", "a.pem.md"],
    ["file: secrets", "app/secrets/k", "secrets.md"],
    ["file: /secrets/", "secrets/k", "app/secrets/k"],
    ["file: ./a.pem", "a.pem", "tls/a.pem"],
    ["file: *.{pem,key}", "a.key", "a.txt"],
    ["Files: *.pem, *.key", "a.key", "a.txt"],
    ["file: *.pem\nfile: !public.pem", "a.pem", "public.pem"],
  ])("%j forbids %s and not %s", (rule, forbidden, free) => {
    expect(withList(rule).scanPath(forbidden)).toMatchObject([{ rule: "disallowed file" }]);
    expect(withList(rule).scanPath(free)).toEqual([]);
  });

  test.each([
    ["c: [[:upper:]]cme", "POSIX class"],
    ["c: Acme (", "not a valid regular expression"],
    ["c: \\AAcme", "has \\A"],
    ["c: C:\\Users", "has \\U"],
    [Buffer.from("c: Müller", "latin1").toString(), "not UTF-8"],
    ["file: .*\\.pem$", "where a glob belongs"],
    [`${"<".repeat(7)} HEAD`, "conflict marker"],
  ])("%j is refused with its line", (rule, cause) => {
    expect(() => withList(`# one\n${rule}`)).toThrow(/^list:2 /);
    expect(() => withList(rule)).toThrow(cause);
  });

  test("any line works or is refused with its number, and masking keeps every line of a text", () => {
    const start = fc.constantFrom("", "c: ", "c:", "file: ", "skip: ", "skip c: ", "allow: ", "- ");
    const unit = fc.constantFrom(..."\\/()[]{}<>|*+?^$.,!#:-\"' ", "(?i)", "\\b", "\\p{L}", "Acme", "ü", "🚲");
    const property = fc.property(start, fc.string({ unit }), (keyword, rest) => {
      try {
        const scanner = withList(`# one\n${keyword}${rest}`);
        scanner.scanPath("Acme/a.txt");
        expect(scanner.mask(`${rest}\n${TEXT}\n`, "a.txt").split("\n")).toHaveLength(3);
      } catch (error) {
        if (!(error instanceof UserError)) throw error;
        expect(error.message).toMatch(/^list:2 /);
      }
    });
    fc.assert(property, { seed: 1, numRuns: 1000 });
  });

  test("any name, however its line is saved, matches itself", () => {
    const word = fc.string({ unit: fc.constantFrom(..."AbcüÉж中7&'.-"), maxLength: 5 }).map((end) => `Na${end}`);
    const name = fc.tuple(word, fc.constantFrom(" ", "+", " & "), word, fc.constantFrom("", " (UK)", ", Inc."));
    const line = fc.constantFrom("c: NAME", "\ufeffc:NAME\r\n", '  c: "NAME" # why', "- c: (?i)NAME", "NAME");
    const property = fc.property(name, line, (parts, form) => {
      expect(withList(form.replace("NAME", () => parts.join(""))).scanText(`For ${parts.join("")} only`)).toHaveLength(
        1,
      );
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
  });

  test("allow and skip lines hold for the built-in rules too", () => {
    expect(withList(`allow: ^${AWS_KEY}$`).scanText(AWS_KEY)).toEqual([]);
    expect(withList("skip L-04: docs/").scanText(AWS_KEY, "docs/a.md")).toEqual([]);
    expect(withList("skip L-01: docs/").scanText(AWS_KEY, "docs/a.md")).toHaveLength(1);
  });

  test("the list itself may hold the names in its rules, but no credential", () => {
    const findings = withList("c: Acme").scanText(`c: Acme\nallow: ${AWS_KEY}`, RULE_LIST);
    expect(findings).toMatchObject([{ rule: "L-04 AWS key" }]);
  });

  test("a package's list reads its globs from that package", () => {
    const scanner = new Scanner([parseRuleList("file: /private/", "list", "app")]);
    expect(scanner.scanPath("app/private/a")).toHaveLength(1);
    expect(scanner.scanPath("lib/private/a")).toEqual([]);
  });

  test("in a commit's message, a name counts everywhere but in an author's trailer", () => {
    const message = "Bill Acme\n\nSigned-off-by: Acme <dev@example.com>\n";
    expect(scanMessage(withList("c: Acme"), message)).toMatchObject([{ line: 1 }]);
  });

  test("the user's names are masked, in a finding's path too", () => {
    expect(withList("c: Acme").mask(TEXT)).toBe("Signed by [withheld] Müller.");
    expect(withList("c: Acme").scanPath("Acme/a.txt")).toMatchObject([{ path: "[withheld]/a.txt" }]);
  });
});
