/** Starts the server, and connects each feature to it. */

import * as vscode from "vscode";
import { compareOnRequest } from "./comparing";
import { CompiledViews } from "./compiled";
import { offerDebugging } from "./debugging";
import { dimTypes } from "./dimming";
import { showHeatMaps } from "./heat-map";
import { markMatchingLines } from "./matching";
import { showPictures } from "./pictures";
import { refactorOnRequest } from "./refactoring";
import { Server } from "./server";
import { showFileOptions } from "./status";
import { workspaceCommands } from "./workspace";

let running: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const server = new Server(context);
  const views = new CompiledViews(server);
  running = server;
  server.restart();
  context.subscriptions.push(
    vscode.commands.registerCommand("pto.restartServer", () => server.restart()),
    vscode.commands.registerCommand("pto.showServerLog", () => server.log.show()),
    vscode.commands.registerCommand("pto.fixAll", () =>
      vscode.commands.executeCommand("editor.action.sourceAction", {
        kind: "source.fixAll.pto",
        apply: "first",
      }),
    ),
    // This also fires when trusting the workspace uncovers its settings.
    vscode.workspace.onDidChangeConfiguration((change) => {
      // The client is about to tell the old server of this change; let it.
      if (["pto.server", "pto.trace"].some((section) => change.affectsConfiguration(section))) {
        setTimeout(() => server.restart());
      }
    }),
    ...showFileOptions(context, server),
    ...compareOnRequest(server),
    ...workspaceCommands(server),
    ...dimTypes(),
    ...refactorOnRequest(),
    ...offerDebugging(context, server),
    ...showHeatMaps(),
    ...views.register(),
    ...markMatchingLines(views),
    ...showPictures(server),
  );
}

export async function deactivate(): Promise<void> {
  await running?.stop();
}
