/** The compiler's output as read-only documents, which follow their source as it is edited. */

import { parse } from "node:path/posix";
import * as vscode from "vscode";
import { activeKernel } from "./kernels";
import { type Compiled, compiled, passes } from "./protocol";
import type { Server } from "./server";
import { afterPause, Source } from "./source";

const SCHEME = "pto-compiled";
const OUTPUTS = [
  { output: "cpp", label: "C++", suffix: "cpp" },
  { output: "vpto", label: "VPTO", suffix: "vpto.pto" },
  { output: "llvm", label: "LLVM IR", suffix: "ll" },
];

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
  private readonly sources = new Map<string, Source>();
  /** A hidden view waits until it is shown. */
  private readonly refresh = afterPause(() => {
    for (const { document } of vscode.window.visibleTextEditors) {
      if (document.uri.scheme === SCHEME) this.outdated.fire(document.uri);
    }
  });

  constructor(server: Server) {
    this.server = server;
  }

  register(): vscode.Disposable[] {
    return [
      vscode.workspace.registerTextDocumentContentProvider(SCHEME, this),
      vscode.commands.registerCommand("pto.showCompiledOutput", () => this.choose()),
      vscode.workspace.onDidCloseTextDocument(({ uri }) => this.forget(uri.toString())),
      vscode.window.onDidChangeVisibleTextEditors(() => this.refresh()),
    ];
  }

  of(document: vscode.TextDocument): View | undefined {
    return this.views.get(document.uri.toString());
  }

  async provideTextDocumentContent(uri: vscode.Uri): Promise<string> {
    const { query, fragment: output } = uri;
    const source = this.sources.get(`${uri}`) ?? new Source(query, this.server, this.refresh);
    this.sources.set(`${uri}`, source);
    const answer = await this.compile(source, output).catch((error: Error) => ({
      text: null,
      sources: [],
      error: error.message,
    }));
    const text = answer.text ?? this.views.get(uri.toString())?.text ?? null;
    this.views.set(uri.toString(), { ...answer, text, source: source.uri });
    this.answered.fire();
    return text ?? `${output === "llvm" ? ";" : "//"} ${answer.error}\n`;
  }

  private async compile(source: Source, output: string): Promise<Compiled> {
    return this.server.ask(compiled, { uri: await source.open(), output });
  }

  private forget(view: string): void {
    this.sources.get(view)?.dispose();
    this.sources.delete(view);
    this.views.delete(view);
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
          label: vscode.l10n.t("IR after {0}", name),
          suffix: `after-${name}.pto`,
        })),
      ],
      { title: vscode.l10n.t("Show beside the source") },
    );
    if (!choice) return;
    const path = `${parse(vscode.Uri.parse(source).path).name}.${choice.suffix}`;
    await vscode.window.showTextDocument(
      vscode.Uri.from({ scheme: SCHEME, path, query: source, fragment: choice.output }),
      { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true, preview: false },
    );
  }
}
