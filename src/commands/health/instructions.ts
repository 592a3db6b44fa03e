// Whether a session loads the policy once, and all that it would load without us.
import { join } from "node:path";
import type { Client, Mode } from "../../clients/client.ts";
import { existingFiles, globalPolicyFile, policyIn, sessionFiles } from "../../clients/instruction-files.ts";
import { policyHookCommand } from "../../clients/policy-hook.ts";
import { textOf } from "../../clients/probe/files.ts";
import { fileFinding, type HealthFinding, type ProbeScope } from "../../clients/probe/probe.ts";
import { missingPolicy } from "../../hooks/policy.ts";
import type { Target } from "../../installer/target.ts";

/** The project's own instruction files that a session would load if nothing of ours were there. */
export async function ownInstructions(client: Client, { start, root, repository }: ProbeScope): Promise<string[]> {
  const rules = root ? await client.instructions?.() : undefined;
  const files = sessionFiles(start, repository);
  const withoutUs = { ...files, hasText: (path: string) => files.ownText(path) !== undefined };
  return existingFiles(start, rules?.loads(withoutUs, "guest").filter(files.ownText) ?? []);
}

/** The files that hold only our blocks, and by existing keep the client from loading some of the project's own. */
export async function hidingFiles(client: Client, mode: Mode, { root, repository }: ProbeScope): Promise<string[]> {
  const rules = await client.instructions?.();
  if (!root || !rules?.wouldHide) return [];
  const files = sessionFiles(root, repository);
  const hiding = client.blockFiles(mode).filter((path) => files.hasText(path) && rules.wouldHide?.(files, path, mode));
  return hiding.map((path) => join(root, path));
}

/** What our session-start hook would add. A probe runs no hook, so this is asked apart. */
export async function policyFromHook(client: Client, mode: Mode, target: Target, start: string): Promise<string> {
  const command = JSON.stringify(policyHookCommand(client.id, mode)).slice(1, -1);
  const entries = (await client.instructions?.())?.standby?.(mode) ?? [];
  const isWired = entries.some(({ path }) => textOf(target.absolute(path)).includes(command));
  return (isWired && (await missingPolicy(client, client, start, mode === "global"))) || "";
}

/** `upgrade` is the command that brings the install up to date. */
export async function instructionFindings(
  client: Client,
  mode: Mode,
  scope: ProbeScope,
  upgrade: string,
): Promise<HealthFinding[]> {
  const { start, root, repository } = scope;
  const rules = await client.instructions?.();
  if (!root || !rules) return [];
  const findings = (await hidingFiles(client, mode, scope)).map((path) =>
    fileFinding("error", path, `it keeps ${client.title} from loading the project's own instruction files`, upgrade),
  );

  const kept = rules.keptImports?.(sessionFiles(root, repository), mode);
  const [imported] = kept?.imports ?? [];
  const [nested] = imported ? sessionFiles(root, repository).below(imported) : [];
  if (kept && nested) {
    const message = `it keeps ${client.title} from loading ${nested}; move your text in it to ${imported}, then run \`${upgrade}\``;
    findings.push(fileFinding("warning", join(root, kept.path), message));
  }

  const [first, second] = existingFiles(start, rules.loads(sessionFiles(start, repository), "guest")).filter(policyIn);
  const global = globalPolicyFile(client);
  if (first && second && textOf(first) !== textOf(second)) {
    findings.push(
      fileFinding("warning", second, `${client.title} loads a policy from here and from ${first}`, upgrade),
    );
  } else if (first && global) {
    // An upgrade moves it out of the way in a client that has a standby hook.
    const waits = rules.isStandbyApproved !== undefined;
    const fix = waits ? `domestique --global --uninstall --platform ${client.id}` : "domestique --global";
    const advice = waits ? "; to keep both installs, approve the global hook and run `domestique --global`" : "";
    findings.push(
      fileFinding("warning", global, `${client.title} loads this policy as well as the project's${advice}`, fix),
    );
  }
  return findings;
}
