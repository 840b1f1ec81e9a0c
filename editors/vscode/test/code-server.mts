/** A private code-server on 127.0.0.1, with the .vsix installed. */

import { execFileSync, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { createInterface } from "node:readline";

export function onPath(program: string): string {
  const found = process.env.PATH?.split(delimiter)
    .map((folder) => join(folder, program))
    .find(existsSync);
  if (!found) throw new Error(`${program} is not on the PATH: run .ci/install-editors`);
  return found;
}

export async function startCodeServer(home: string) {
  // The launcher that conda-forge ships shares one extensions folder among all its users.
  const bin = dirname(onPath("code-server"));
  const node = join(bin, "node");
  const entry = join(bin, "../share/code-server/out/node/entry.js");
  const password = randomUUID();
  const env = { HOME: home, TMPDIR: home, PATH: process.env.PATH, EXTENSIONS_GALLERY: "{}" };
  const common = [entry, `--user-data-dir=${home}/data`];

  const vsix = join(import.meta.dirname, "../pto-ls.vsix");
  execFileSync(node, [...common, "--install-extension", vsix], { env });

  const quiet = ["--disable-telemetry", "--disable-update-check", "--disable-proxy"];
  const child = spawn(node, [...common, "--bind-addr=127.0.0.1:0", ...quiet], {
    env: { ...env, PASSWORD: password },
    stdio: ["ignore", "pipe", "ignore"],
    detached: true, // a process group of its own, which ends as one
  });
  const exited = once(child, "exit");
  const kill = () => child.pid && child.exitCode === null && process.kill(-child.pid, "SIGKILL");
  process.once("exit", kill);
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.once(signal, () => process.exit(1));

  async function stop(): Promise<void> {
    process.off("exit", kill);
    kill();
    await exited;
  }

  let output = "";
  for await (const line of createInterface(child.stdout)) {
    output += `${line}\n`;
    const host = /listening on http:\/\/(127\.0\.0\.1:\d+)/.exec(line)?.[1];
    if (host) {
      setImmediate(() => child.stdout.resume()); // a full pipe would block it
      return { host, password, stop };
    }
  }
  throw new Error(`code-server did not start:\n${output}`);
}
