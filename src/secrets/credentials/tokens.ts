// Tokens that are known by their format, wherever they stand.
import { rules as secretlintRules } from "@secretlint/secretlint-rule-preset-recommend";
import type { SecretLintRuleContext, SecretLintSourceCode } from "@secretlint/types";
import type { Match } from "../match.ts";
import { hasNoPattern, isPlaceholder, looksGenerated } from "./values.ts";

/**
 * These secretlint rules are left out. Ours for AWS, private keys and URLs report the exact place, which masking
 * needs. The GCP rule reads files from disk, and a comment must not be able to turn the scanner off.
 */
const REPLACED = new Set(["aws", "gcp", "privatekey", "basicauth", "database-connection-string", "filter-comments"]);

/** Formats that secretlint lacks, or knows at one length only. Each starts a word. */
const FORMATS: Record<string, RegExp> = {
  "AWS key": /(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}\b|ABSK[A-Za-z0-9+/]{100,}/,
  "GitHub token": /gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{40,}/,
  "GitLab token": /gl(?:pat|ptt|rt|dt|ft|soat|oas|cbt|agent|imt)-[\w-]{20,}|GR1348941[\w-]{20}/,
  "model API key":
    /sk-(?:(?:ant|proj|svcacct|admin|or-v1|lf)-[\w-]{20,}|[A-Za-z0-9]{32,})|(?:xai|pplx|csk)-[A-Za-z0-9]{40,}/,
  "model hosting token":
    /(?:hf|r8|gsk|api_org)_[A-Za-z0-9]{34,}|nvapi-[\w-]{60,}|lsv2_(?:pt|sk)_\w{32,}|pcsk_\w{50,}|tvly-[\w-]{32,}/,
  "Slack token": /xox[abeprs]-[\w-]{10,}|hooks\.slack\.com\/(?:services|workflows|triggers)\/T\w+\/[\w/]{20,}/,
  "Stripe key": /[sr]k_(?:live|prod)_\w{16,}|whsec_[A-Za-z0-9+/]{24,}/,
  "Google key": /AIza[\w-]{35}|GOCSPX-[\w-]{24,}|ya29\.[\w.-]{40,}|1\/\/0[\w-]{50,}|AAAA[\w-]{7}:APA91b[\w-]{100,}/,
  "registry token":
    /npm_[A-Za-z0-9]{36,}|pypi-Ag[\w-]{50,}|rubygems_[a-f0-9]{48}|oy2[a-z0-9]{43}\b|CLOJARS_[a-z0-9]{60}/,
  "JFrog token": /AKCp[A-Za-z0-9]{60,}|cmVmdGtu[A-Za-z0-9]{50,}/,
  "Azure secret": /[\w~.]{3}\dQ~[\w~.-]{31,34}|[A-Za-z0-9]{52}JQQJ99[A-Za-z0-9]{20,}/,
  "DigitalOcean token": /do[opr]_v1_[a-f0-9]{64}/,
  "Alibaba key": /LTAI[A-Za-z0-9]{17,21}\b/,
  "Twilio key": /SK[a-f0-9]{32}\b/,
  "mail service key":
    /key-[a-f0-9]{32}\b|[a-f0-9]{32}-us\d{1,2}\b|xkeysib-[\w-]{64,}|re_[A-Za-z0-9]{8}_[A-Za-z0-9]{24}\b/,
  "Telegram token": /(?:bot)?\d{8,10}:AA[\w-]{32,}/,
  "Discord token": /[MNO][\w-]{23,25}\.[\w-]{6}\.[\w-]{27,38}\b|discord(?:app)?\.com\/api\/webhooks\/\d+\/[\w-]{60,}/,
  "Teams webhook": /(?:webhook|outlook)\.office\.com\/webhook(?:b2)?\/[\w@/-]{80,}/,
  "Zapier webhook": /hooks\.zapier\.com\/hooks\/catch\/\d+\/\w{6,}/,
  "Square token": /sq0(?:atp|csp)-[\w-]{22,}/,
  "Meta or Square token": /EAA[A-Za-z0-9][\w-]{60,400}(?![\w+/=-])/,
  "Braintree token": /access_token\$production\$[a-z0-9]{16}\$[a-f0-9]{32}/,
  "Atlassian token": /AT[AC]TT3[\w=-]{100,}|ATBB[A-Za-z0-9]{28,}/,
  "Airtable token": /pat[A-Za-z0-9]{14}\.[a-f0-9]{64}/,
  "Notion token": /secret_[A-Za-z0-9]{43}\b/,
  "HubSpot token": /pat-(?:na|eu)\d-[a-f0-9-]{36}/,
  "Dropbox token": /sl\.(?:u\.)?[\w-]{130,}/,
  "Mapbox token": /sk\.eyJ[\w-]{20,}\.[\w-]{20,}/,
  "Postman key": /PMAK-[a-f0-9]{24}-[a-f0-9]{34}/,
  "monitoring token":
    /sntry[su]_[\w+/=]{60,}|NR(?:AK|II|AA)-[\w-]{27,}|dt0c01\.[A-Z0-9]{24}\.[A-Z0-9]{64}|sq[apu]_[a-f0-9]{40}|phx_\w{40,}/,
  "hosting token":
    /(?:nfp|rnd|fo1|sbp|sb_secret|napi)_[\w-]{28,}|HRKU-[\w-]{36,}|fm[12][ar]?_[\w+/=-]{80,}|pscale_(?:tkn|pw|oauth)_[\w.-]{32,}/,
  "CI token": /CCIP(?:AT|RJ)_\w{40,}|bk(?:ua|ct)_[\w.]{40,}|pul-[a-f0-9]{40}|[A-Za-z0-9]{14}\.atlasv1\.[\w=-]{60,}/,
  "secret store token": /dp\.(?:pt|st|sa|ct)\.[\w.-]{40,}|hv[sbr]\.[\w-]{24,}|AGE-SECRET-KEY-1[A-Z0-9]{58}/,
  "Tailscale key": /tskey-[a-z]+-[\w-]{20,}/,
  "blockchain node key": /(?:infura\.io|alchemy(?:api)?\.(?:com|io))\/(?:ws\/)?v[23]\/[\w-]{32}/,
  // Most newer services start a token with their name and its kind, as in `acme_live_…` and `acme_pat_…`.
  "service token":
    /(?!pk_|pub)(?:[a-z]{2,12}[_-](?:live|prod|[po]at|oauth|api|key|sk|secret|token|tkn)|sk|ops|[A-Z]{2,4}PAT)[_-][A-Za-z0-9][\w-]{27,}/,
};
/** Formats that tests and examples are full of. */
const FIXTURE_FORMATS: Record<string, RegExp> = {
  "JSON web token": /eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{20,}/,
  "prefixed token":
    /(?!pk_|pub|sha|toolu_|msg_|call_|req_)[a-z][a-z\d]{1,9}_(?=[a-f\d]*[g-zA-Z])[A-Za-z\d]{32,120}(?![\w+/=.-])/,
  "Stripe test key": /[sr]k_test_\w{20,}/,
};
/** Formats with so short a prefix that a name or encoded data could fit them. */
const LOOSE_FORMATS = new Set([
  "hosting token",
  "Meta or Square token",
  "Discord token",
  "service token",
  "prefixed token",
]);

const NAMES = Object.keys({ ...FORMATS, ...FIXTURE_FORMATS });
const GROUPS = Object.values({ ...FORMATS, ...FIXTURE_FORMATS }).map(({ source }) => `(${source})`);
const ANY_FORMAT = new RegExp(`\\b(?:${GROUPS.join("|")})`, "g");
/** Every token is within such a run of characters. Trying the formats on these alone saves most of the time. */
const LONG_RUN = /[\w+/=.:~@$-]{15,}/g;

let reported: Match[] = [];
/** The rules are called directly: secretlint's own runner is asynchronous, and sets them up anew for each text. */
const secretlintChecks = secretlintRules.flatMap(({ meta, create }) => {
  const service = meta.id.replace("@secretlint/secretlint-rule-", "");
  const context = {
    createTranslator: () => () => ({}),
    report: ({ range: [start, end] }: { range: [number, number] }) =>
      reported.push({ rule: `${service} token`, start, end }),
  };
  return REPLACED.has(service) ? [] : (create(context as unknown as SecretLintRuleContext, {}).file ?? []);
});

function tokensIn(run: string): Match[] {
  reported = [];
  for (const found of run.matchAll(ANY_FORMAT)) {
    const rule = NAMES[found.indexOf(found[0], 1) - 1] ?? "";
    if (LOOSE_FORMATS.has(rule) && (run.length > 500 || !looksGenerated(found[0]))) continue;
    reported.push({ rule, start: found.index, end: found.index + found[0].length });
  }
  const source = { content: run, filePath: "text" } as SecretLintSourceCode;
  if (reported.length === 0 && /\d|[a-z][A-Z]{2}/.test(run)) for (const check of secretlintChecks) check(source);
  return reported.flatMap((match) => {
    const token = run.slice(match.start, match.end);
    if (isPlaceholder(token)) return [];
    // One AWS key in 30 happens to be capitals alone.
    const looksReal = /^[A-Z]+$/.test(token) ? hasNoPattern(token) : looksGenerated(token);
    return { ...match, commonInFixtures: match.rule in FIXTURE_FORMATS || !looksReal };
  });
}

export function findTokens(text: string): Match[] {
  const matches: Match[] = [];
  for (const { 0: run, index } of text.matchAll(LONG_RUN))
    for (const match of tokensIn(run)) matches.push({ ...match, start: index + match.start, end: index + match.end });
  return matches;
}
