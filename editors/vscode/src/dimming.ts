/** Dims the long written types, so that the ops stand out. */

import * as vscode from "vscode";

// Comments and strings are matched only to be skipped. No type holds a `%` or a brace.
const TYPE = /\/\/.*|"(?:[^"\\\n]|\\.)*"|((?:!pto\.[\w.]+|memref)<(?:[^<>%{}]|<[^<>%{}]*>)*>)/g;
const LINES_BEYOND_THE_SCREEN = 50;

export function dimTypes(): vscode.Disposable[] {
  const dimmed = vscode.window.createTextEditorDecorationType({ opacity: "0.45" });
  const settings = () => vscode.workspace.getConfiguration("pto");

  function update(): void {
    for (const editor of vscode.window.visibleTextEditors) {
      const applies = editor.document.languageId === "pto" && settings().get("dimTypes");
      editor.setDecorations(dimmed, applies ? typesOnScreen(editor) : []);
    }
  }

  /** In the workspace if it has the setting, since that would hide the user's own. */
  async function toggle(): Promise<void> {
    const { Global, Workspace } = vscode.ConfigurationTarget;
    const target =
      settings().inspect("dimTypes")?.workspaceValue === undefined ? Global : Workspace;
    await settings().update("dimTypes", !settings().get("dimTypes"), target);
  }

  update();
  return [
    dimmed,
    vscode.commands.registerCommand("pto.toggleDimTypes", toggle),
    vscode.window.onDidChangeVisibleTextEditors(update),
    vscode.window.onDidChangeTextEditorVisibleRanges(update),
    vscode.workspace.onDidChangeTextDocument(update),
    vscode.workspace.onDidChangeConfiguration(update),
  ];
}

function typesOnScreen({ document, visibleRanges }: vscode.TextEditor): vscode.Range[] {
  const first = Math.max(0, (visibleRanges.at(0)?.start.line ?? 0) - LINES_BEYOND_THE_SCREEN);
  const last = (visibleRanges.at(-1)?.end.line ?? 0) + LINES_BEYOND_THE_SCREEN;
  const range = new vscode.Range(first, 0, last, 0);
  const at = (offset: number) => document.positionAt(document.offsetAt(range.start) + offset);
  return [...document.getText(range).matchAll(TYPE)]
    .filter((match) => match[1])
    .map((match) => new vscode.Range(at(match.index), at(match.index + match[0].length)));
}
