// Which provider a headless Copilot CLI reaches, and whether it has a login for it.
import { join } from "node:path";
import { parse } from "jsonc-parser";
import { exec } from "../../platform/exec.ts";
import type { Environment } from "../../sandbox/credentials.ts";
import { foldersDownTo, type Launch, readUserSettings } from "../headless-client.ts";
import { PROBE_TIMEOUT_MS } from "../probe/program.ts";
import { copilot } from "./layout.ts";

/** The model that a session in `folder` starts on. Without a person, Copilot would not read the project's choice. */
function sessionModel(folder: string): string | undefined {
  const project = join(foldersDownTo(folder)[0], copilot.folder, "copilot");
  const strongestFirst = [
    ...["settings.local.json", "settings.json"].map((name) => join(project, name)),
    ...["settings.json", "config.json"].map((name) => join(copilot.userFolder(), name)),
  ];
  const models = strongestFirst.map((path) => readUserSettings<{ model: string }>(path, parse).model);
  return [process.env.COPILOT_MODEL, ...models].find((model) => model && typeof model === "string");
}

/** The provider of a name such as `company/fast`, if the user has registered it. No project can register one. */
function providerOf(model: string | undefined): string | undefined {
  const path = process.env.COPILOT_PROVIDERS_CONFIG || join(copilot.userFolder(), "providers.json");
  const { providers = [] } = readUserSettings<{ providers: { name: string }[] }>(path, parse);
  return providers.find(({ name }) => model?.startsWith(`${name}/`))?.name;
}

/** A bare name goes to GitHub. So if the user's sessions go to a provider of their own, a pin is asked for there. */
export function modelFor({ route, endpoint }: Pick<Launch, "route" | "endpoint">): string | undefined {
  // This provider replaces all others.
  if (process.env.COPILOT_PROVIDER_BASE_URL || providerOf(route.model)) return route.model;
  const usual = sessionModel(endpoint.folder);
  const provider = providerOf(usual);
  if (!provider) return route.model;
  return route.model ? `${provider}/${route.model}` : usual;
}

/** No command tells, but Copilot looks for a login before it refuses an unknown agent, and then calls no model. */
export async function isLoggedIn(model: string | undefined, env: Environment): Promise<boolean> {
  if (process.env.COPILOT_PROVIDER_BASE_URL || providerOf(model)) return true;
  const args = ["--no-auto-update", "--disable-builtin-mcps", "--agent", "domestique-no-such-agent", "-p", "unused"];
  const { stdout, stderr } = await exec(copilot.program, args, { cwd: "/", env, timeoutMs: PROBE_TIMEOUT_MS });
  return !(stdout + stderr).includes("No authentication information found");
}
