/** Ties a compiled view to its source: marks the lines that match the cursor, or that it is stale. */

import * as vscode from "vscode";
import type { CompiledViews } from "./compiled";
import type { Compiled } from "./protocol";

export function markMatchingLines(views: CompiledViews): vscode.Disposable[] {
  const matching = vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    backgroundColor: new vscode.ThemeColor("editor.selectionHighlightBackground"),
    overviewRulerColor: new vscode.ThemeColor("editorOverviewRuler.rangeHighlightForeground"),
  });
  const faded = vscode.window.createTextEditorDecorationType({ opacity: "0.5" });
  const warning = vscode.window.createStatusBarItem("stale", vscode.StatusBarAlignment.Right, 101);
  warning.name = vscode.l10n.t("PTO Compiled Output");
  warning.text = `$(warning) ${vscode.l10n.t("Output is out of date")}`;
  warning.backgroundColor = new vscode.ThemeColor("statusBarItem.warningBackground");

  function linesToMark(editor: vscode.TextEditor, active: vscode.TextEditor): vscode.Range[] {
    const cursor = active.selection.active.line;
    const view = views.of(editor.document);
    if (view?.source === active.document.uri.toString()) return madeFrom(cursor, view.sources);
    const activeView = views.of(active.document);
    if (activeView?.source !== editor.document.uri.toString()) return [];
    const source = activeView.sources[cursor];
    return source ? [lines(...source)] : [];
  }

  function update(reveal: boolean): void {
    const active = vscode.window.activeTextEditor;
    warning.hide();
    for (const editor of vscode.window.visibleTextEditors) {
      const marked = active ? linesToMark(editor, active) : [];
      editor.setDecorations(matching, marked);
      if (reveal && marked.length > 0) {
        const all = marked.reduce((range, next) => range.union(next));
        editor.revealRange(all, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
      }
      const view = views.of(editor.document);
      const isStale = view?.text && view.error;
      editor.setDecorations(faded, isStale ? [lines(0, editor.document.lineCount)] : []);
      if (isStale) {
        warning.tooltip = view.error ?? undefined;
        warning.show();
      }
    }
  }

  return [
    matching,
    faded,
    warning,
    vscode.window.onDidChangeTextEditorSelection(({ textEditor }) =>
      update(textEditor === vscode.window.activeTextEditor),
    ),
    vscode.window.onDidChangeActiveTextEditor(() => update(false)),
    vscode.window.onDidChangeVisibleTextEditors(() => update(true)),
    vscode.workspace.onDidChangeTextDocument(({ document }) => views.of(document) && update(true)),
    views.onDidCompile(() => update(false)),
  ];
}

const lines = (first: number, last: number) => new vscode.Range(first, 0, last, 0);

/** The output lines that come from this line of the source. */
function madeFrom(line: number, sources: Compiled["sources"]): vscode.Range[] {
  return sources.flatMap((source, index) =>
    source && source[0] <= line && line <= source[1] ? [lines(index, index)] : [],
  );
}
