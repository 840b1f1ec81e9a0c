/** The kernel that a view shows, which may be edited, closed, rewritten, renamed or deleted. */

import { basename } from "node:path/posix";
import * as vscode from "vscode";
import type { Server } from "./server";

const PAUSE_MS = 150;

export class Source implements vscode.Disposable {
  private location: vscode.Uri;
  private watcher: vscode.Disposable | undefined;
  private readonly listeners: vscode.Disposable[];
  private readonly changed: () => void;

  /** `changed` is called whenever the view may be out of date. */
  constructor(uri: string, server: Server, changed: () => void) {
    this.location = vscode.Uri.parse(uri);
    this.changed = changed;
    const notice = (other: unknown) => `${other}` === this.uri && changed();
    this.listeners = [
      server.onDidRead(notice),
      server.onDidChange(changed),
      // A document with no tab gets no diagnostics, so the server does not tell of it.
      vscode.workspace.onDidChangeTextDocument(({ document }) => notice(document.uri)),
      vscode.workspace.onDidCloseTextDocument((document) => notice(document.uri)),
      vscode.window.tabGroups.onDidChangeTabs(({ closed }) => closed.map(shownIn).map(notice)),
      vscode.workspace.onDidRenameFiles(({ files }) => {
        for (const { oldUri, newUri } of files) this.follow(oldUri, newUri);
      }),
    ];
    this.watch();
  }

  get uri(): string {
    return this.location.toString();
  }

  /** Has the server read the present text, or throws if there is none. */
  async open(): Promise<string> {
    const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
    // VS Code holds on to the text of a closed file for minutes, even once the file is gone.
    if (!tabs.some((tab) => shownIn(tab) === this.uri) && !(await this.isOnDisk())) {
      throw new Error(vscode.l10n.t("{0} no longer exists", basename(this.location.path)));
    }
    await vscode.workspace.openTextDocument(this.location);
    return this.uri;
  }

  dispose(): void {
    for (const each of [...this.listeners, this.watcher]) each?.dispose();
  }

  private async isOnDisk(): Promise<boolean> {
    return vscode.workspace.fs.stat(this.location).then(
      () => true,
      () => false,
    );
  }

  /** What was renamed may be the file, or a folder around it. */
  private follow(from: vscode.Uri, to: vscode.Uri): void {
    if (!`${this.uri}/`.startsWith(`${from}/`)) return;
    this.location = to.with({ path: to.path + this.location.path.slice(from.path.length) });
    this.watch();
    this.changed();
  }

  private watch(): void {
    this.watcher?.dispose();
    if (this.location.scheme !== "file") return;
    // A folder that goes is reported alone, without its files.
    const everywhere = vscode.workspace.createFileSystemWatcher("**", false, true, false);
    const folder = vscode.Uri.joinPath(this.location, "..");
    const nearby = vscode.workspace.createFileSystemWatcher(
      new vscode.RelativePattern(folder, "*"),
    );
    const notice = (uri: vscode.Uri) => `${this.uri}/`.startsWith(`${uri}/`) && this.changed();
    for (const watcher of [everywhere, nearby]) {
      watcher.onDidCreate(notice);
      watcher.onDidDelete(notice);
    }
    this.watcher = vscode.Disposable.from(everywhere, nearby);
  }
}

function shownIn(tab: vscode.Tab): string | undefined {
  return tab.input instanceof vscode.TabInputText ? `${tab.input.uri}` : undefined;
}

/** Calls `action` once a burst of calls is over. */
export function afterPause(action: () => unknown): () => void {
  let pause: NodeJS.Timeout | undefined;
  return () => {
    clearTimeout(pause);
    pause = setTimeout(action, PAUSE_MS);
  };
}
