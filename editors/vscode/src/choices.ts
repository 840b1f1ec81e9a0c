/** The options that the user chose for each open file. They outlive the server and the window. */

import * as vscode from "vscode";
import { type OptionName, setFileOption } from "./protocol";
import type { Server } from "./server";

const KEY = "fileOptions";
type Chosen = Record<string, Partial<Record<OptionName, string>> | undefined>;

export class Choices {
  private readonly server: Server;
  private readonly storage: vscode.Memento;
  /** The files whose choices the running server has. */
  private readonly told = new Set<string>();

  constructor(server: Server, storage: vscode.Memento) {
    this.server = server;
    this.storage = storage;
  }

  register(): vscode.Disposable[] {
    return [
      this.server.onDidChange(() => {
        this.told.clear();
        for (const { uri } of vscode.workspace.textDocuments) void this.restore(`${uri}`);
      }),
      this.server.onDidRead((uri) => this.restore(uri)),
      vscode.workspace.onDidCloseTextDocument(({ uri }) => this.forget(`${uri}`)),
    ];
  }

  async set(uri: string, name: OptionName, value: string): Promise<void> {
    await this.server.ask(setFileOption, { uri, name, value });
    await this.storage.update(KEY, { ...this.all, [uri]: { ...this.all[uri], [name]: value } });
  }

  private get all(): Chosen {
    return this.storage.get(KEY, {});
  }

  private async restore(uri: string): Promise<void> {
    const chosen = this.all[uri];
    if (!chosen || this.told.has(uri)) return;
    this.told.add(uri);
    const requests = Object.entries(chosen).map(([name, value]) =>
      this.server.ask(setFileOption, { uri, name: name as OptionName, value }),
    );
    // A file that the server has not been sent yet gets its turn with its first diagnostics.
    await Promise.all(requests).catch(() => this.told.delete(uri));
  }

  private async forget(uri: string): Promise<void> {
    this.told.delete(uri);
    if (this.all[uri]) await this.storage.update(KEY, { ...this.all, [uri]: undefined });
  }
}
