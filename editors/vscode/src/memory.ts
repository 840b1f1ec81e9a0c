/** The memory map of one function, in a panel that runs no script and loads nothing. */

import * as vscode from "vscode";
import { activeKernel } from "./kernels";
import { memoryMap } from "./protocol";
import type { Server } from "./server";

export function showMemoryMaps(server: Server): vscode.Disposable[] {
  let panel: vscode.WebviewPanel | undefined;
  let shown: { uri: string; line: number; svg: string } | undefined;

  async function draw(): Promise<void> {
    const target = shown;
    if (!target) return;
    const { svg, error } = await server
      .ask(memoryMap, { uri: target.uri, line: target.line })
      .catch((failure: Error) => ({ svg: null, error: failure.message }));
    target.svg = svg ?? target.svg;
    if (panel && target === shown) panel.webview.html = page(target.svg, error);
  }

  /** A code lens passes a line; a menu passes only its file, and the command palette nothing. */
  async function show(file?: unknown, line?: unknown): Promise<void> {
    const place = typeof line === "number" ? { uri: `${file}`, line } : cursor();
    if (!place) return;
    shown = { ...place, svg: "" };
    if (panel) {
      panel.reveal(undefined, true);
    } else {
      panel = vscode.window.createWebviewPanel(
        "pto.memoryMap",
        "Memory Map",
        { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true },
        { enableScripts: false, localResourceRoots: [], enableFindWidget: true },
      );
      panel.onDidDispose(() => {
        panel = shown = undefined;
      });
    }
    await draw();
  }

  /** Stays with the function when lines above it come and go. */
  function follow({ document, contentChanges }: vscode.TextDocumentChangeEvent): void {
    if (shown?.uri !== document.uri.toString()) return;
    for (const { range, text } of contentChanges) {
      const added = text.split("\n").length - 1 - (range.end.line - range.start.line);
      if (range.end.line <= shown.line) shown.line += added;
    }
  }

  return [
    { dispose: () => panel?.dispose() },
    vscode.commands.registerCommand("pto.showMemoryMap", show),
    vscode.workspace.onDidChangeTextDocument(follow),
    server.onDidRead((uri) => uri === shown?.uri && draw()),
  ];
}

function cursor(): { uri: string; line: number } | undefined {
  const uri = activeKernel();
  const editor = vscode.window.activeTextEditor;
  return uri && editor ? { uri, line: editor.selection.active.line } : undefined;
}

/** The picture is inline so that its tooltips work; the server has escaped the names in it. */
function page(svg: string, error: string | null): string {
  const message = error?.replace(/[&<]/g, (character) => `&#${character.charCodeAt(0)};`);
  return `<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
  body { padding: 0 }
  svg { max-width: 100%; min-width: 680px; height: auto }
  body .memory-map { fill: var(--vscode-editor-foreground) }
  body .memory-map .paper { fill: var(--vscode-editor-background) }
  p { margin: 16px; color: var(--vscode-errorForeground) }
  p + svg { opacity: 0.5 }
</style>
</head>
<body>${message ? `<p role="alert">${message}</p>` : ""}${svg}</body>
</html>`;
}
