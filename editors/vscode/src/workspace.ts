/** "Check the Workspace": lists the problems of the files that are not open. */

import * as vscode from "vscode";
import { checkWorkspace } from "./protocol";
import type { Server } from "./server";

export function checkOnRequest(server: Server): vscode.Disposable[] {
  const problems = vscode.languages.createDiagnosticCollection("pto-workspace");
  const watcher = vscode.workspace.createFileSystemWatcher("**/*.pto");
  const forget = (uri: vscode.Uri) => problems.delete(uri);

  async function check(): Promise<void> {
    const { files } = await server.ask(checkWorkspace, {});
    const convert = (await server.client()).protocol2CodeConverter;
    problems.clear();
    for (const { uri, diagnostics } of files) {
      problems.set(convert.asUri(uri), await convert.asDiagnostics(diagnostics));
    }
    for (const { uri } of vscode.workspace.textDocuments) forget(uri); // opened meanwhile
    await vscode.commands.executeCommand("workbench.panel.markers.view.focus");
  }

  return [
    problems,
    watcher,
    watcher.onDidChange(forget),
    watcher.onDidDelete(forget),
    vscode.workspace.onDidOpenTextDocument(({ uri }) => forget(uri)),
    vscode.commands.registerCommand("pto.checkWorkspace", check),
  ];
}
