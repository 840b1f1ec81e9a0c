/** The refactorings as commands, and the question that "Change the Tile" has to ask. */

import * as vscode from "vscode";
import type { StaticFeature } from "vscode-languageclient/node";

const ASK_FOR_TILE = "pto.askForTile";
const KINDS = {
  "pto.changeTile": "refactor.rewrite.tile",
  "pto.placeTiles": "refactor.rewrite.addresses",
  "pto.nameTypes": "refactor.extract.aliases",
  "pto.expandAliases": "refactor.inline.aliases",
};

/** Tells the server that it may offer an action which needs an answer from the user. */
export const asksForTiles: StaticFeature = {
  fillClientCapabilities(capabilities) {
    capabilities.experimental = { ...capabilities.experimental, commands: [ASK_FOR_TILE] };
  },
  initialize() {},
  getState: () => ({ kind: "static" }),
  clear() {},
};

async function askForTile(request: { tile: string; to: string }): Promise<void> {
  const to = await vscode.window.showInputBox({
    title: vscode.l10n.t("Change {0} and all that is tied to it", request.tile),
    prompt: vscode.l10n.t("A shape, an element type or both, as in 32x64xf16."),
    value: request.to,
    ignoreFocusOut: true,
  });
  if (to) await vscode.commands.executeCommand("pto.refactor", { ...request, to });
}

export function refactorOnRequest(): vscode.Disposable[] {
  const { registerCommand, executeCommand } = vscode.commands;
  return [
    registerCommand(ASK_FOR_TILE, askForTile),
    ...Object.entries(KINDS).map(([command, kind]) =>
      registerCommand(command, () =>
        executeCommand("editor.action.refactor", { kind, apply: "first" }),
      ),
    ),
  ];
}
