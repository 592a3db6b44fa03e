// Runs every check, and prints each finding with its fix.

import { existsSync } from "node:fs";
import { relative } from "node:path";
import { quote } from "shell-quote";
import { CLIENT_GROUPS, CLIENT_IDS, CLIENTS, type ClientId } from "../../clients/index.ts";
import type { HealthFinding } from "../../clients/probe/probe.ts";
import { Exit, type ExitCode, errorCode, errorMessage, UserError } from "../../platform/errors.ts";
import { type Palette, palette, print, printable, printJson } from "../../platform/output.ts";
import { isOnPath } from "../../platform/programs.ts";
import { type Check, describePassed, failing } from "./check.ts";
import { checkBinary, checkGitHooks, hooksOf } from "./hooks.ts";
import { addressesOf, type HealthOptions, type Install, inspect, installCommand, locate } from "./install.ts";
import { checkInstall } from "./install-checks.ts";
import { instructionFindings } from "./instructions.ts";
import { checkNetwork, checkProxy } from "./network.ts";
import { checkClient, checkGit } from "./programs.ts";
import { inScope, pinsOf } from "./scope.ts";
import { checkTracker } from "./tracker.ts";
import { checkVisibility } from "./visibility.ts";

/** What stops one check is a finding, and stops no other. */
function asFinding(name: string, fix: string): (error: unknown) => Check[] {
  return (error) => {
    if (!(error instanceof UserError) && !errorCode(error)) throw error;
    const { code, path } = error as NodeJS.ErrnoException;
    const named = error instanceof UserError ? error.fix : code === "EACCES" && path && quote(["chmod", "u+rX", path]);
    return [failing(name, "error", errorMessage(error), named || fix)];
  };
}

async function examineClient(install: Install, id: ClientId): Promise<Check[]> {
  const { target } = install;
  const client = install.clients.find((goal) => goal.id === id);
  const probe = await CLIENTS[id].probe?.();
  const setup = client && { pins: await pinsOf(client, target), hooks: await hooksOf(client, target) };
  const found = await inScope(install, id, async (scope) => ({
    ...(await probe?.examine(scope, setup)),
    ...(client &&
      scope.root && { policy: await instructionFindings(CLIENTS[id], client.mode, scope, installCommand(install)) }),
  }));
  const ours = (client ? addressesOf(client) : []).map(({ path }) => target.absolute(path));
  // A prompt of the user's own that does not load leaves the workflow whole.
  const weighed = (finding: HealthFinding): HealthFinding =>
    finding.path &&
    /\/(?:agents|commands|skills)\//.test(relative(target.root, finding.path)) &&
    !ours.includes(finding.path)
      ? { ...finding, level: "warning" }
      : finding;
  return Object.entries(found).map(([name, findings]) => ({
    name,
    detail: name === "hooks" && client ? probe?.hookLimits(client.mode) : undefined,
    findings: findings.map(weighed),
  }));
}

async function clientChecks(install: Install, network: boolean): Promise<Check[]> {
  const present = CLIENT_IDS.filter((id) => isOnPath(CLIENTS[id].program));
  const unconfigured = present.length > 0 ? present : CLIENT_GROUPS.both;
  const ids = install.clients.length > 0 ? install.clients.map(({ id }) => id) : unconfigured;
  const checks = ids.map(async (id) => {
    // A team may install for several clients, and each member use one.
    const isUnused = !present.includes(id) && ids.some((other) => present.includes(other));
    const [program, examined, reach] = await Promise.all([
      checkClient(CLIENTS[id], isUnused ? "warning" : "error", install.target.global ? undefined : install.start),
      examineClient(install, id).catch(asFinding("files", installCommand(install))),
      network && !isUnused ? checkNetwork(CLIENTS[id]) : [],
    ]);
    const soften = (check: Check): Check =>
      isUnused ? { ...check, findings: check.findings.map((finding) => ({ ...finding, level: "warning" })) } : check;
    return [program, examined, reach].flat().map((check) => ({ ...soften(check), client: id }));
  });
  const others = present.filter((id) => !ids.includes(id)).map((id) => checkUninstalled(install, id));
  return (await Promise.all([...checks, ...others])).flat();
}

/** A client that the user works with may pick up part of an install that was made for others. */
async function checkUninstalled(install: Install, id: ClientId): Promise<Check[]> {
  const problem = existsSync(CLIENTS[id].userFolder()) && (await CLIENTS[id].probe?.())?.withoutInstall;
  if (!problem || install.target.global) return [];
  const fix = `${installCommand(install)} --platform ${id}`;
  return [{ ...failing("install", "warning", `nothing is installed for this client: ${problem}`, fix), client: id }];
}

function checkLines(check: Check, colours: Palette, shown: (path: string) => string): string[] {
  const { name, findings } = check;
  const label = name.padEnd(9);
  if (findings.length === 0) return [`  ${colours.green("ok     ")}  ${label} ${printable(describePassed(check))}`];
  return findings.flatMap(({ level, path, message, fix }) => [
    `  ${colours[level === "error" ? "red" : "yellow"](level.padEnd(7))}  ${label} ${printable(path ? `${shown(path)}: ${message}` : message)}`,
    `${" ".repeat(21)}fix: ${colours.cyan(printable(fix))}`,
  ]);
}

export async function doctor(
  folder: string | undefined,
  options: HealthOptions & { network?: boolean },
): Promise<ExitCode> {
  const place = locate(folder, options);
  const { root, global } = place.target;
  let unreadable: Check[] | undefined;
  const install = await inspect(place).catch((error): Install => {
    unreadable = asFinding("install", installCommand(place))(error);
    return { ...place, clients: [] };
  });
  const [git, visibility, gitHooks, tracker, clients] = await Promise.all([
    checkGit(place.target),
    checkVisibility(install).catch(asFinding("guest", installCommand(install))),
    checkGitHooks(install).catch(asFinding("git-hooks", installCommand(install))),
    checkTracker(install),
    clientChecks(install, options.network === true),
  ]);
  const checks = [
    git,
    ...(unreadable ?? [
      checkInstall(
        install,
        gitHooks.flatMap(({ findings }) => findings),
      ),
    ]),
    ...visibility,
    ...gitHooks,
    ...(await checkBinary(install)),
    ...tracker,
    checkProxy(),
    ...clients,
  ];
  const shown = (path: string): string => (!global && path.startsWith(`${root}/`) ? relative(root, path) : path);
  const findings = checks.flatMap(({ name, client, findings: own }) =>
    own.map((finding) => ({ check: name, client, ...finding, path: finding.path && shown(finding.path) })),
  );
  const errors = findings.filter(({ level }) => level === "error").length;

  if (options.json) {
    const ran = checks.map(({ findings: own, ...check }) => ({ ...check, ok: own.length === 0 }));
    printJson({ ok: errors === 0, root, checks: ran, findings });
  } else {
    const colours = await palette();
    const sections = [undefined, ...CLIENT_IDS].flatMap((id) => {
      const lines = checks.filter(({ client }) => client === id).flatMap((check) => checkLines(check, colours, shown));
      const title = id ? CLIENTS[id].title : printable(global ? "Your user folders" : root);
      return lines.length > 0 ? [colours.bold(title), ...lines, ""] : [];
    });
    const summary =
      findings.length > 0 ? `Errors: ${errors}. Warnings: ${findings.length - errors}.` : "No problems found.";
    print([...sections, summary].join("\n"));
  }
  return errors > 0 ? Exit.failed : Exit.done;
}
