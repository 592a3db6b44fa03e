// The real `bd`, with a database server of its own that ends with the test.
//
//   const project = await withBeads(repo());      // `bd` is on PATH; nothing is initialised
//   initBeads(project);                           // or: project.dom("--with-beads")
//   const epic = bd(project, "create", "Search", "-t", "epic").id;
import { cpSync, symlinkSync } from "node:fs";
import { userInfo } from "node:os";
import { join } from "node:path";
import { expect } from "vitest";
import { installed } from "./tools.ts";

export async function withBeads(folder) {
  const data = join(folder.scratch, "database");
  const socket = join(folder.scratch, "mysql.sock");
  cpSync(installed("beads/empty-database"), data, { recursive: true });
  const mysql = folder.start(installed("beads/bin/mysqld"), [
    "--no-defaults",
    `--user=${userInfo().username}`,
    `--datadir=${data}`,
    `--socket=${socket}`,
    "--sql-mode=",
    "--skip-networking",
    "--skip-log-bin",
    "--mysqlx=OFF",
    "--performance-schema=OFF",
    "--innodb-doublewrite=OFF",
    "--innodb-redo-log-capacity=8M",
    "--innodb-use-native-aio=OFF",
  ]);
  const relay = folder.start("node", [join(import.meta.dirname, "dolt-relay.mjs"), socket]);
  await expect.poll(() => mysql.printed.stderr, { timeout: 60_000 }).toContain("ready for connections");
  await expect.poll(() => relay.printed.stdout, { timeout: 60_000 }).toMatch(/^\d+\n/);
  symlinkSync(installed("beads/bin/bd"), join(folder.scratch, "bin/bd"));
  Object.assign(folder.env, { BEADS_DOLT_SERVER_PORT: relay.printed.stdout.trim(), BEADS_DOLT_AUTO_START: "0" });
  return folder;
}

/** A plain `bd init`, which commits its files. */
export function initBeads(folder) {
  const { code, output } = folder.run("bd", ["init", "--skip-agents", "--skip-hooks"]);
  expect(code, output).toBe(0);
  return folder;
}

/** Runs a `bd` command that must succeed, and returns its JSON answer. */
export function bd(folder, ...args) {
  const result = folder.run("bd", [...args, "--json"]);
  expect(result.code, result.output).toBe(0);
  return result.json;
}
