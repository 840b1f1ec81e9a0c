/** The compiler's output as read-only documents, which follow their source as it is edited. */

import { parse } from "node:path/posix";
import * as vscode from "vscode";
import { activeKernel } from "./kernels";
import { type Compiled, compiled, passes } from "./protocol";
import type { Server } from "./server";

const SCHEME = "pto-compiled";
const OUTPUTS = [
  { output: "cpp", label: "C++", suffix: "cpp" },
  { output: "vpto", label: "VPTO", suffix: "vpto.pto" },
  { output: "llvm", label: "LLVM IR", suffix: "ll" },
];
const PAUSE_MS = 150;

/** `text` is the last that compiled. While there is an `error`, no line has a source. */
export interface View extends Compiled {
  source: string;
}

export class CompiledViews implements vscode.TextDocumentContentProvider {
  private readonly outdated = new vscode.EventEmitter<vscode.Uri>();
  private readonly answered = new vscode.EventEmitter<void>();
  readonly onDidChange = this.outdated.event;
  readonly onDidCompile = this.answered.event;
  private readonly views = new Map<string, View>();
  private readonly server: Server;
  private pause: NodeJS.Timeout | undefined;

  constructor(server: Server) {
    this.server = server;
  }

  register(): vscode.Disposable[] {
    return [
      vscode.workspace.registerTextDocumentContentProvider(SCHEME, this),
      vscode.commands.registerCommand("pto.showCompiledOutput", () => this.choose()),
      vscode.workspace.onDidCloseTextDocument(({ uri }) => this.views.delete(uri.toString())),
      vscode.window.onDidChangeVisibleTextEditors(() => this.refresh()),
      this.server.onDidRead((source) => this.refresh(source)),
    ];
  }

  of(document: vscode.TextDocument): View | undefined {
    return this.views.get(document.uri.toString());
  }

  async provideTextDocumentContent(uri: vscode.Uri): Promise<string> {
    const { query: source, fragment: output } = uri;
    const answer = await this.compile(source, output).catch((error: Error) => ({
      text: null,
      sources: [],
      error: error.message,
    }));
    const text = answer.text ?? this.views.get(uri.toString())?.text ?? null;
    this.views.set(uri.toString(), { ...answer, text, source });
    this.answered.fire();
    return text ?? `${output === "llvm" ? ";" : "//"} ${answer.error}\n`;
  }

  private async compile(uri: string, output: string): Promise<Compiled> {
    // A view can outlive its source's editor, and the server reads only open documents.
    if (!vscode.workspace.textDocuments.some((document) => `${document.uri}` === uri)) {
      await vscode.workspace.openTextDocument(vscode.Uri.parse(uri));
    }
    return this.server.ask(compiled, { uri, output });
  }

  /** A hidden view waits until it is shown. */
  private refresh(source?: string): void {
    const shown = () =>
      vscode.window.visibleTextEditors
        .map(({ document }) => document.uri)
        .filter(({ scheme }) => scheme === SCHEME);
    if (source && !shown().some(({ query }) => query === source)) return;
    clearTimeout(this.pause);
    this.pause = setTimeout(() => {
      for (const uri of shown()) this.outdated.fire(uri);
    }, PAUSE_MS);
  }

  private async choose(): Promise<void> {
    const source = activeKernel();
    if (!source) return;
    const names = (await this.server.ask(passes, { uri: source })).passes;
    const choice = await vscode.window.showQuickPick(
      [
        ...OUTPUTS,
        ...names.map((name) => ({
          output: `after:${name}`,
          label: `IR after ${name}`,
          suffix: `after-${name}.pto`,
        })),
      ],
      { title: "Show beside the source" },
    );
    if (!choice) return;
    const path = `${parse(vscode.Uri.parse(source).path).name}.${choice.suffix}`;
    await vscode.window.showTextDocument(
      vscode.Uri.from({ scheme: SCHEME, path, query: source, fragment: choice.output }),
      { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true, preview: false },
    );
  }
}
