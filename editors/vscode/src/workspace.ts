/** The commands about all kernels. The server itself keeps the Problems panel current. */

import { basename } from "node:path";
import * as vscode from "vscode";
import { checkWorkspace, generatedStatements } from "./protocol";
import type { Server } from "./server";

export function workspaceCommands(server: Server): vscode.Disposable[] {
  async function check(): Promise<void> {
    await vscode.commands.executeCommand("workbench.panel.markers.view.focus");
    await server.ask(checkWorkspace, {});
  }

  async function goToGenerated(): Promise<void> {
    const editor = vscode.window.activeTextEditor;
    if (!editor) return;
    const { uri } = editor.document;
    const cursor = editor.selection.active;
    const found = await server.ask(generatedStatements, { uri: `${uri}`, line: cursor.line });
    const convert = (await server.client()).protocol2CodeConverter;
    await vscode.commands.executeCommand(
      "editor.action.goToLocations",
      uri,
      cursor,
      found.locations.map((location) => convert.asLocation(location)),
      "peek",
      vscode.l10n.t(
        "No kernel of this workspace comes from line {0} of {1}",
        cursor.line + 1,
        basename(uri.fsPath),
      ),
    );
  }

  return [
    vscode.commands.registerCommand("pto.checkWorkspace", check),
    vscode.commands.registerCommand("pto.goToGenerated", goToGenerated),
  ];
}
