/** "Compare with the Saved or Committed Version": runs both, and goes to where the numbers part. */

import * as vscode from "vscode";
import { activeKernel } from "./kernels";
import { compare } from "./protocol";
import type { Server } from "./server";

/** What we use of the API of VS Code's own Git extension. */
interface Git {
  getAPI(version: 1): {
    getRepository(uri: vscode.Uri): { show(ref: string, path: string): Promise<string> } | null;
  };
}

export function compareOnRequest(server: Server): vscode.Disposable[] {
  const problems = vscode.languages.createDiagnosticCollection("pto-comparison");

  async function run(): Promise<void> {
    const uri = activeKernel();
    const editor = vscode.window.activeTextEditor;
    if (!uri || !editor) return;
    const { document } = editor;
    problems.delete(document.uri);
    const { name, text } = await earlierVersion(document);
    const line = editor.selection.active.line;
    const { same, message, range } = await vscode.window.withProgress(
      {
        location: vscode.ProgressLocation.Window,
        title: vscode.l10n.t("Comparing with {0}", name),
      },
      () => server.ask(compare, { uri, line, text, name }),
    );
    if (!range) {
      // A notification would make a link of `[text](target)`, which a kernel's strings may hold.
      const plain = message.replace(/\]\(/g, "] (");
      if (same) void vscode.window.showInformationMessage(plain);
      else void vscode.window.showWarningMessage(plain);
      return;
    }
    const place = (await server.client()).protocol2CodeConverter.asRange(range);
    const problem = new vscode.Diagnostic(place, message, vscode.DiagnosticSeverity.Warning);
    problem.source = "pto-ls diff";
    problems.set(document.uri, [problem]);
    const selection = new vscode.Range(place.start, place.start);
    await vscode.window.showTextDocument(document, { selection, viewColumn: editor.viewColumn });
    await vscode.commands.executeCommand("editor.action.showHover");
  }

  return [
    problems,
    vscode.commands.registerCommand("pto.compareWithEarlier", run),
    vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
      if (contentChanges.length) problems.delete(document.uri);
    }),
    vscode.workspace.onDidCloseTextDocument(({ uri }) => problems.delete(uri)),
  ];
}

/** The saved version while there are unsaved edits, and otherwise the committed one. */
async function earlierVersion(file: vscode.TextDocument): Promise<{ name: string; text: string }> {
  if (file.isUntitled)
    throw new Error(vscode.l10n.t("This file was never saved, so it has no earlier version."));
  if (file.isDirty) {
    const bytes = await vscode.workspace.fs.readFile(file.uri);
    return { name: "the saved version", text: new TextDecoder().decode(bytes) };
  }
  const git = await vscode.extensions.getExtension<Git>("vscode.git")?.activate();
  const repository = git?.getAPI(1).getRepository(file.uri);
  if (!repository)
    throw new Error(vscode.l10n.t("This file has no unsaved edits, and is in no Git repository."));
  const text = await repository.show("HEAD", file.uri.fsPath).catch((failure: Error) => {
    throw new Error(
      vscode.l10n.t("Git has no committed version of this file: {0}", failure.message),
    );
  });
  return { name: "the committed version", text };
}
