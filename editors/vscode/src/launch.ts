/** Chooses the program that runs as the server. */

import { execFile } from "node:child_process";
import { promisify } from "node:util";
import * as vscode from "vscode";
import type { Executable } from "vscode-languageclient/node";

const PYTHONS = ["python3", "python", "python3.14", "python3.13", "python3.12", "python3.11", "py"];
const IS_RECENT = "import sys; sys.exit(sys.version_info < (3, 11))";

/** Throws an error that says what to do. */
export async function serverCommand(context: vscode.ExtensionContext): Promise<Executable> {
  // Until the workspace is trusted, VS Code hides its values of these: see package.json.
  const settings = vscode.workspace.getConfiguration("pto.server");
  // Not in the workspace, whose files could choose the program: pyenv reads `.python-version`.
  const options = { cwd: context.extensionPath };
  const succeeds = (command: string, ...args: string[]) =>
    promisify(execFile)(command, args, options).then(
      () => true,
      () => false,
    );

  const server = settings.get<string>("path");
  if (server) {
    if (await succeeds(server, "--version")) return { command: server, args: ["--stdio"], options };
    throw new Error(
      `"${server}" does not run. Set pto.server.path to the absolute path of a pto-ls, ` +
        "or clear it to use the bundled one.",
    );
  }

  const chosen = settings.get<string>("python");
  for (const command of chosen ? [chosen] : PYTHONS) {
    if (await succeeds(command, "-I", "-S", "-c", IS_RECENT)) {
      return { command, args: ["-I", context.asAbsolutePath("dist/server"), "--stdio"], options };
    }
  }
  const found = chosen ? `"${chosen}" is not one` : "none is on the PATH";
  const where = vscode.env.remoteName ? " on the remote machine" : "";
  throw new Error(
    `PTO needs Python 3.11 or later, and ${found}. ` +
      `Install one${where}, or set pto.server.python to its absolute path.`,
  );
}
