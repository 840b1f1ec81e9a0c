/** The memory map of one function, in a panel that runs no script and loads nothing. */

import * as vscode from "vscode";
import { activeKernel } from "./kernels";
import { type MemoryMap, memoryMap } from "./protocol";
import type { Server } from "./server";
import { afterPause, Source } from "./source";

const ZOOM = "pto.zoomMemoryMap";
const ZOOMS = [1, 2, 4, 8];

interface Shown {
  source: Source;
  line: number;
  /** The map stays with the function of this name, wherever an edit puts it. */
  name: string | null;
  /** The function's first line was edited, so its name may be another now. */
  mayBeRenamed: boolean;
  svg: string;
  zoom: number;
}

export function showMemoryMaps(server: Server): vscode.Disposable[] {
  let panel: vscode.WebviewPanel | undefined;
  let shown: Shown | undefined;
  let drawings = 0;

  async function ask({ source, line, name, mayBeRenamed, zoom }: Shown): Promise<MemoryMap> {
    const uri = await source.open();
    const named = await server.ask(memoryMap, { uri, line, function: name, zoom });
    if (named.line !== null || !mayBeRenamed) return named;
    return server.ask(memoryMap, { uri, line, function: null, zoom });
  }

  async function draw(): Promise<void> {
    const [target, drawing] = [shown, ++drawings];
    if (!target) return;
    const map = await ask(target).catch(
      ({ message }: Error): MemoryMap => ({
        svg: null,
        error: message,
        function: null,
        line: null,
      }),
    );
    if (!panel || drawing !== drawings) return;
    if (map.function !== null && map.line !== null) {
      [target.name, target.line, target.mayBeRenamed] = [map.function, map.line, false];
    }
    target.svg = map.svg ?? target.svg;
    panel.webview.html = page(target, map.error);
  }

  /** A code lens passes a line; a menu passes only its file, and the command palette nothing. */
  async function show(file?: unknown, line?: unknown): Promise<void> {
    const place = typeof line === "number" ? { uri: `${file}`, line } : cursor();
    if (!place) return;
    shown?.source.dispose();
    const source = new Source(place.uri, server, afterPause(draw));
    shown = { source, line: place.line, name: null, mayBeRenamed: false, svg: "", zoom: 1 };
    if (panel) {
      panel.reveal(undefined, true);
    } else {
      panel = vscode.window.createWebviewPanel(
        "pto.memoryMap",
        "Memory Map",
        { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true },
        { enableCommandUris: [ZOOM], localResourceRoots: [], enableFindWidget: true },
      );
      panel.onDidDispose(() => {
        shown?.source.dispose();
        panel = shown = undefined;
      });
    }
    await draw();
  }

  async function zoom(factor: number): Promise<void> {
    if (shown) shown.zoom = factor;
    await draw();
  }

  /** The line tells functions of one name apart, and finds one that is renamed. */
  function follow({ document, contentChanges }: vscode.TextDocumentChangeEvent): void {
    if (shown?.source.uri !== document.uri.toString()) return;
    for (const { range, text } of contentChanges) {
      const added = text.split("\n").length - 1 - (range.end.line - range.start.line);
      if (range.end.line <= shown.line) shown.line += added;
      if (!added && range.isSingleLine && range.end.line === shown.line) shown.mayBeRenamed = true;
    }
  }

  return [
    { dispose: () => panel?.dispose() },
    vscode.commands.registerCommand("pto.showMemoryMap", show),
    vscode.commands.registerCommand(ZOOM, zoom),
    vscode.workspace.onDidChangeTextDocument(follow),
  ];
}

function cursor(): { uri: string; line: number } | undefined {
  const uri = activeKernel();
  const editor = vscode.window.activeTextEditor;
  return uri && editor ? { uri, line: editor.selection.active.line } : undefined;
}

/** The picture is inline so that its tooltips work; the server has escaped the names in it. */
function page({ svg, zoom }: Shown, error: string | null): string {
  const links = ZOOMS.map((factor) => {
    const label = factor === 1 ? "Fit" : `${factor}×`;
    return factor === zoom
      ? `<b>${label}</b>`
      : `<a href="command:${ZOOM}?${encodeURIComponent(`[${factor}]`)}">${label}</a>`;
  });
  const message = error?.replace(/[&<]/g, (character) => `&#${character.charCodeAt(0)};`);
  return `<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
  body { padding: 0 }
  svg { ${zoom === 1 ? "max-width: 100%; height: auto" : ""} }
  nav { position: fixed; top: 0; right: 0; z-index: 1; padding: 6px 12px }
  nav { background: var(--vscode-editorWidget-background) }
  nav > * { margin-left: 10px }
  body .memory-map { fill: var(--vscode-editor-foreground) }
  body .memory-map .paper { fill: var(--vscode-editor-background) }
  p { margin: 36px 16px 0; color: var(--vscode-errorForeground) }
  p + svg { opacity: 0.5 }
</style>
</head>
<body>${svg && `<nav>Zoom${links.join("")}</nav>`}
${message ? `<p role="alert">${message}</p>` : ""}${svg}</body>
</html>`;
}
