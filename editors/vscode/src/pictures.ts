/** The memory map and the timeline of one function, in panels that run no script and load nothing. */

import * as vscode from "vscode";
import { activeKernel } from "./kernels";
import { memoryMap, type Picture, timeline } from "./protocol";
import type { Server } from "./server";
import { afterPause, Source } from "./source";

interface Kind {
  command: string;
  /** Links in the picture run `pto.zoomNAME` and `pto.leaveNAME`. */
  name: string;
  title: string;
  request: typeof memoryMap;
  zooms: number[];
}

const KINDS: Kind[] = [
  {
    command: "pto.showMemoryMap",
    name: "MemoryMap",
    title: vscode.l10n.t("Memory Map"),
    request: memoryMap,
    zooms: [1, 2, 4, 8],
  },
  {
    command: "pto.showTimeline",
    name: "Timeline",
    title: vscode.l10n.t("Timeline"),
    request: timeline,
    zooms: [1, 4, 16, 64],
  },
];

interface Shown {
  source: Source;
  line: number;
  /** The picture stays with the function of this name, wherever an edit puts it. */
  name: string | null;
  /** The function's first line was edited, so its name may be another now. */
  mayBeRenamed: boolean;
  svg: string;
  remarks: NonNullable<Picture["remarks"]>;
  zoom: number;
}

export function showPictures(server: Server): vscode.Disposable[] {
  return KINDS.flatMap((kind) => showPicturesOf(kind, server));
}

function showPicturesOf(kind: Kind, server: Server): vscode.Disposable[] {
  let panel: vscode.WebviewPanel | undefined;
  let shown: Shown | undefined;
  let drawings = 0;

  async function ask({ source, line, name, mayBeRenamed, zoom }: Shown): Promise<Picture> {
    const uri = await source.open();
    const named = await server.ask(kind.request, { uri, line, function: name, zoom });
    if (named.line !== null || !mayBeRenamed) return named;
    return server.ask(kind.request, { uri, line, function: null, zoom });
  }

  async function draw(): Promise<void> {
    const [target, drawing] = [shown, ++drawings];
    if (!target) return;
    const picture = await ask(target).catch(
      ({ message }: Error): Picture => ({
        svg: null,
        error: message,
        function: null,
        line: null,
      }),
    );
    if (!panel || drawing !== drawings) return;
    if (picture.function !== null && picture.line !== null) {
      [target.name, target.line, target.mayBeRenamed] = [picture.function, picture.line, false];
    }
    target.svg = picture.svg ?? target.svg;
    if (picture.svg) target.remarks = picture.remarks ?? [];
    panel.webview.html = page(kind, target, picture.error);
  }

  /** A code lens passes a line; a menu passes only its file, and the command palette nothing. */
  async function show(file?: unknown, line?: unknown): Promise<void> {
    const place = typeof line === "number" ? { uri: `${file}`, line } : cursor();
    if (!place) return;
    shown?.source.dispose();
    const source = new Source(place.uri, server, afterPause(draw));
    shown = {
      source,
      line: place.line,
      name: null,
      mayBeRenamed: false,
      svg: "",
      remarks: [],
      zoom: 1,
    };
    if (panel) {
      panel.reveal(undefined, true);
    } else {
      panel = vscode.window.createWebviewPanel(
        kind.request.method.replace("/", "."),
        kind.title,
        { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true },
        {
          enableCommandUris: [`pto.zoom${kind.name}`, `pto.leave${kind.name}`],
          localResourceRoots: [],
          enableFindWidget: true,
        },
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

  /** Goes to a line of the source, counted from 1, in the editor that shows it. */
  async function leave(line: number): Promise<void> {
    if (!shown) return;
    const document = await vscode.workspace.openTextDocument(vscode.Uri.parse(shown.source.uri));
    const editor = vscode.window.visibleTextEditors.find((each) => each.document === document);
    const found = document.lineAt(Math.min(line, document.lineCount) - 1);
    const start = new vscode.Position(found.lineNumber, found.firstNonWhitespaceCharacterIndex);
    await vscode.window.showTextDocument(document, {
      viewColumn: editor?.viewColumn ?? vscode.ViewColumn.One,
      selection: new vscode.Range(start, start),
    });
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
    vscode.commands.registerCommand(kind.command, show),
    vscode.commands.registerCommand(`pto.zoom${kind.name}`, zoom),
    vscode.commands.registerCommand(`pto.leave${kind.name}`, leave),
    vscode.workspace.onDidChangeTextDocument(follow),
  ];
}

function cursor(): { uri: string; line: number } | undefined {
  const uri = activeKernel();
  const editor = vscode.window.activeTextEditor;
  return uri && editor ? { uri, line: editor.selection.active.line } : undefined;
}

function link(command: string, argument: number | string, content: string): string {
  return `<a href="command:${command}?${encodeURIComponent(`[${argument}]`)}">${content}</a>`;
}

function escaped(text: string): string {
  return text.replace(/[&<]/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** The picture is inline so that its tooltips work; the server has escaped the names in it. */
function page(kind: Kind, { svg, remarks, zoom }: Shown, error: string | null): string {
  const links = kind.zooms.map((factor) => {
    const label = factor === 1 ? vscode.l10n.t("Fit") : `${factor}×`;
    return factor === zoom ? `<b>${label}</b>` : link(`pto.zoom${kind.name}`, factor, label);
  });
  const linked = svg.replace(/<g [^>]*data-line="(\d+)"[^>]*>.*?<\/g>/gs, (group, line) =>
    link(`pto.leave${kind.name}`, line, group),
  );
  const below = remarks.map(({ heading, text }, at) => {
    const title = heading === remarks[at - 1]?.heading ? "" : `<h4>${escaped(heading)}</h4>`;
    return `${title}<div>${escaped(text)}</div>`;
  });
  const message = error && escaped(error);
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
  h4, body > div { margin-inline: 16px }
  h4 { margin-block: 12px 4px }
  body :is(.memory-map, .timeline) { fill: var(--vscode-editor-foreground) }
  body :is(.memory-map, .timeline) .paper { fill: var(--vscode-editor-background) }
  p { margin: 36px 16px 0; color: var(--vscode-errorForeground) }
  p + svg { opacity: 0.5 }
</style>
</head>
<body>${svg && `<nav>${vscode.l10n.t("Zoom")}${links.join("")}</nav>`}
${message ? `<p role="alert">${message}</p>` : ""}${linked}${below.join("")}</body>
</html>`;
}
