/** Chooses the programs that run as the server and as the debugger. */

import { execFile } from "node:child_process";
import { promisify } from "node:util";
import * as vscode from "vscode";

const PYTHONS = ["python3", "python", "python3.14", "python3.13", "python3.12", "python3.11", "py"];
const IS_RECENT = "import sys; sys.exit(sys.version_info < (3, 11))";

/** What one use of the bundled pto-ls asks of Python. */
interface Needs {
  flags: string[];
  probe: string[];
  description: string;
  cure: string;
}

export interface Command {
  command: string;
  args: string[];
  options: { cwd: string };
}

export function serverCommand(context: vscode.ExtensionContext): Promise<Command> {
  return commandFor(context, "--stdio", {
    flags: ["-I"],
    probe: ["-S", "-c", IS_RECENT],
    description: vscode.l10n.t("PTO needs Python 3.11 or later"),
    cure: vscode.l10n.t("Install one"),
  });
}

/** NumPy cannot be bundled, as it is built for one platform. It may be among the user's packages. */
export function debuggerCommand(context: vscode.ExtensionContext): Promise<Command> {
  return commandFor(context, "dap", {
    flags: ["-E", "-P"],
    probe: ["-c", `import numpy, ml_dtypes; ${IS_RECENT}`],
    description: vscode.l10n.t(
      "To run a kernel, PTO needs Python 3.11 or later with NumPy and ml_dtypes",
    ),
    cure: vscode.l10n.t('Run "python3 -m pip install numpy ml_dtypes"'),
  });
}

/** Throws an error that says what to do. */
async function commandFor(
  context: vscode.ExtensionContext,
  argument: string,
  { flags, probe, description, cure }: Needs,
): Promise<Command> {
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
    if (await succeeds(server, "--version")) return { command: server, args: [argument], options };
    throw new Error(
      vscode.l10n.t(
        '"{0}" does not run. Set pto.server.path to the absolute path of a pto-ls, or clear it to use the bundled one.',
        server,
      ),
    );
  }

  const chosen = settings.get<string>("python");
  const args = [...flags, context.asAbsolutePath("dist/server"), argument];
  for (const command of chosen ? [chosen] : PYTHONS) {
    if (await succeeds(command, ...flags, ...probe)) return { command, args, options };
  }
  const found = chosen
    ? vscode.l10n.t('"{0}" is not one', chosen)
    : vscode.l10n.t("none is on the PATH");
  const where = vscode.env.remoteName ? vscode.l10n.t(" on the remote machine") : "";
  throw new Error(
    vscode.l10n.t(
      "{0}, and {1}. {2}{3}, or set pto.server.python to the absolute path of one.",
      description,
      found,
      cure,
      where,
    ),
  );
}
