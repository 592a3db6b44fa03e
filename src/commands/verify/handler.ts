import type { Verification } from "../../engine/drivers/verify.ts";
import { verifyChange, withKeysForFlags } from "../../engine/drivers/verify.ts";
import type { Finding } from "../../engine/gate/evidence.ts";
import { findingsFor, uncheckedIn, weightOf } from "../../engine/gate/evidence.ts";
import { evidenceOf } from "../../engine/records/manifest.ts";
import { oneLine } from "../../engine/text.ts";
import type { ExitCode } from "../../platform/errors.ts";
import { Exit, UserError } from "../../platform/errors.ts";
import { realFolder } from "../../platform/files.ts";
import { withInterrupts } from "../../platform/interrupts.ts";
import { counted, listed, print, printable, printError, printJson, warn } from "../../platform/output.ts";
import { CONFIG_PATH } from "../../project/config.ts";
import { loadScanner } from "../../secrets/scanner.ts";

interface VerifyFlags {
  base?: string;
  mutate?: boolean;
  json?: boolean;
}

/** A workflow command, which GitHub shows beside the line in a pull request. */
function annotation({ kind, file, line, summary, detail }: Finding, blocks = false): string {
  const escaped = (text: string, characters: RegExp): string => text.replace(characters, encodeURIComponent);
  const properties = Object.entries({ file, line, title: kind }).flatMap(([name, value]) =>
    value === undefined ? [] : `${name}=${escaped(String(value), /[%\r\n:,]/g)}`,
  );
  const message = [summary, kind === "changed-expectation" && detail].filter(Boolean).join("\n");
  return `::${blocks ? "error" : "notice"} ${properties.join(",")}::${escaped(message, /[%\r\n]/g)}`;
}

function describe({ kind, file, line, summary, detail }: Finding, blocks = false): string {
  const more =
    blocks && detail
      ? `\n${detail
          .replace(/^<\/?(?:output|test)\b.*\n?/gm, "")
          .trim()
          .replace(/^/gm, "  | ")}`
      : "";
  return `${file ? `${file}:${line ?? 1}: ` : ""}${blocks ? "" : "note: "}${oneLine(summary)} [${kind}]${more}`;
}

function conclusion({ subject, checks, findings }: Verification, blocking: Finding[]): string {
  if (!subject) return "There is no change to verify.";
  if (blocking.length === 0 && checks.length === 0)
    return `No tests were found, so nothing shows that ${subject} works. Name them with check_command in ${CONFIG_PATH}.`;
  const unchecked = uncheckedIn(findings);
  if (blocking.length === 0)
    return `Nothing blocks ${subject}${unchecked.length > 0 ? `, but no check reads ${listed(unchecked)}` : ""}.`;
  const mayConsent = blocking.every((finding) => weightOf(finding) === "consent");
  const how = " If that is meant, commit it with the trailer `Kind: refactor` or `Kind: behaviour`.";
  return `${counted(blocking.length, "finding")} ${blocking.length > 1 ? "block" : "blocks"} ${subject}.${mayConsent ? how : ""}`;
}

export async function verify({ base, mutate, json }: VerifyFlags): Promise<ExitCode> {
  const folder = realFolder(process.cwd()) ?? process.cwd();
  const onStep = (step: string): void => printError(`Running ${step}…`);
  const found = await withInterrupts((signal) =>
    verifyChange({ folder, base, mutate, signal, onStep }).catch((error) => {
      throw signal.aborted ? new UserError("Interrupted.") : error;
    }),
  );
  const scanner = loadScanner(folder);
  const mask = (text: string): string => printable(scanner.mask(text));
  const findings = found.findings.map((it) => ({
    ...it,
    summary: mask(it.summary),
    detail: it.detail && mask(it.detail),
    blocks: weightOf(it) !== "informs" && !found.consented.includes(it),
  }));
  const blocking = findings.filter(({ blocks }) => blocks);
  const ordered = [...blocking, ...findings.filter(({ blocks }) => !blocks)];
  // The gate keeps every unchecked path, of which only the JSON needs more than a few.
  const unchecked = ordered.filter(({ kind }) => kind === "unchecked-path");
  const shown: (Finding & { blocks?: boolean })[] = [
    ...ordered.filter(({ kind }) => kind !== "unchecked-path"),
    ...findingsFor(unchecked, (it) => it),
  ];
  for (const warning of found.warnings) warn(withKeysForFlags(warning));
  const summary = conclusion(found, blocking);
  if (json) {
    const described = evidenceOf({ ...found, findings: ordered });
    const all = described.findings.map((it, at) => ({ ...it, blocks: ordered[at]?.blocks }));
    printJson({ passed: blocking.length === 0, summary, ...described, findings: all });
  } else print([...(found.notes ?? []).map(mask), ...shown.map((it) => describe(it, it.blocks)), summary].join("\n"));
  if (process.env.GITHUB_ACTIONS === "true")
    for (const it of shown) (json ? printError : print)(annotation(it, it.blocks));
  return blocking.length > 0 ? Exit.findings : Exit.done;
}
