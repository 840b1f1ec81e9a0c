/** The running language server: starts it, restarts it, and sends it our own requests. */

import * as vscode from "vscode";
import {
  LanguageClient,
  LSPErrorCodes,
  type RequestParam,
  type RequestType,
  ResponseError,
} from "vscode-languageclient/node";
import { KERNELS } from "./kernels";
import { serverCommand } from "./launch";
import { asksForTiles } from "./refactoring";

export class Server {
  readonly log = vscode.window.createOutputChannel("PTO", { log: true });
  private readonly changed = new vscode.EventEmitter<void>();
  /** Fires when the server has started or stopped. */
  readonly onDidChange = this.changed.event;
  private readonly context: vscode.ExtensionContext;
  private started: Promise<LanguageClient | undefined> = Promise.resolve(undefined);

  constructor(context: vscode.ExtensionContext) {
    this.context = context;
    context.subscriptions.push(this.log, this.changed);
  }

  /** An edit, a setting and pto-ls.toml all make it read a file again, and bring diagnostics. */
  onDidRead(listener: (uri: string) => unknown): vscode.Disposable {
    return vscode.languages.onDidChangeDiagnostics(({ uris }) => {
      for (const uri of uris) listener(uri.toString());
    });
  }

  /** Restarts wait for each other, so that there is never more than one server. */
  restart(): void {
    this.started = this.stop().then(() => this.start());
    void this.started.then(() => this.changed.fire());
  }

  async stop(): Promise<void> {
    const client = await this.started;
    await client?.dispose().catch((error) => this.log.warn(`Stopping the server: ${error}`));
  }

  async isRunning(): Promise<boolean> {
    return (await this.started)?.isRunning() ?? false;
  }

  async client(): Promise<LanguageClient> {
    const client = await this.started;
    if (client?.isRunning()) return client;
    throw new Error('The PTO server is not running. "PTO: Show the Server\'s Log" says why.');
  }

  /** Asks again for as long as the text changes under the request. */
  async ask<P, R>(request: RequestType<P, R, void>, params: RequestParam<P>): Promise<R> {
    for (;;) {
      try {
        return await (await this.client()).sendRequest(request, params);
      } catch (error) {
        if (!(error instanceof ResponseError && error.code === LSPErrorCodes.ContentModified)) {
          throw error;
        }
      }
    }
  }

  private async start(): Promise<LanguageClient | undefined> {
    try {
      const executable = await serverCommand(this.context);
      this.log.info(`Starting ${executable.command} ${executable.args?.join(" ")}`);
      const client = new LanguageClient("pto", "PTO", executable, {
        documentSelector: KERNELS,
        initializationOptions: () => vscode.workspace.getConfiguration().get("pto"),
        outputChannel: this.log,
        traceOutputChannel: this.traceChannel(),
      });
      client.registerFeature(asksForTiles);
      client.onDidChangeState(() => this.changed.fire());
      await client.start();
      return client;
    } catch (error) {
      void this.explain(error instanceof Error ? error.message : String(error));
      return undefined;
    }
  }

  /** The client traces only to a channel at level Trace; the setting alone should be enough. */
  private traceChannel(): vscode.LogOutputChannel {
    if (vscode.workspace.getConfiguration("pto").get("trace.server") === "off") return this.log;
    return { ...this.log, logLevel: vscode.LogLevel.Trace, trace: this.log.info };
  }

  private async explain(failure: string): Promise<void> {
    this.log.error(failure);
    const [openSettings, tryAgain] = [vscode.l10n.t("Open Settings"), vscode.l10n.t("Try Again")];
    const choice = await vscode.window.showErrorMessage(failure, openSettings, tryAgain);
    if (choice === tryAgain) this.restart();
    if (choice === openSettings) {
      await vscode.commands.executeCommand("workbench.action.openSettings", "pto.server");
    }
  }
}
