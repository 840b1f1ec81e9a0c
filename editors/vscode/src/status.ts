/** The status bar item: the active file's options, where each came from, and a way to change them. */

import * as vscode from "vscode";
import type manifest from "../package.json";
import { Choices } from "./choices";
import { activeKernel } from "./kernels";
import { type FileOptions, fileOptions, type OptionName } from "./protocol";
import type { Server } from "./server";
import { afterPause } from "./source";

const LABELS: Record<OptionName, string> = {
  arch: vscode.l10n.t("Arch"),
  level: vscode.l10n.t("Level"),
  backend: vscode.l10n.t("Back end"),
  sync: vscode.l10n.t("Synchronisation"),
};

export function showFileOptions(
  context: vscode.ExtensionContext,
  server: Server,
): vscode.Disposable[] {
  const choices = new Choices(server, context.workspaceState);
  // Unlike the file, this copy has its texts in the user's language.
  const { contributes }: typeof manifest = context.extension.packageJSON;
  const item = vscode.window.createStatusBarItem("options", vscode.StatusBarAlignment.Right, 100);
  item.name = vscode.l10n.t("PTO Options");

  async function update(): Promise<void> {
    const uri = activeKernel();
    if (!uri) return item.hide();
    const isRunning = await server.isRunning();
    // A file that the server has not been sent yet gets its turn with its first diagnostics.
    const options = await server
      .ask(fileOptions, { uri, line: cursorLine() })
      .catch(() => undefined);
    if (uri !== activeKernel()) return;
    if (options) {
      item.text = `$(chip) ${options.arch.value} · ${options.level.value} · ${options.backend.value}`;
      item.tooltip = rows(options)
        .map((row) => `${row.label}, ${row.description}`)
        .join("\n");
      item.command = "pto.chooseFileOptions";
    } else {
      item.text = isRunning ? "$(loading~spin) PTO" : "$(error) PTO";
      item.tooltip = isRunning
        ? vscode.l10n.t("Reading this file")
        : vscode.l10n.t("The server is not running");
      item.command = "pto.showServerLog";
    }
    item.show();
  }

  async function choose(): Promise<void> {
    const uri = activeKernel();
    if (!uri) return;
    const options = await server.ask(fileOptions, { uri, line: cursorLine() });
    const row = await vscode.window.showQuickPick(rows(options), {
      title: vscode.l10n.t("This file's options"),
    });
    if (!row) return;
    const setting = contributes.configuration.properties[`pto.${row.name}`];
    const value = await vscode.window.showQuickPick(
      setting.enum.map((label, index) => ({
        label,
        description:
          label === "auto"
            ? vscode.l10n.t("Undo your choice")
            : setting.markdownEnumDescriptions[index],
      })),
      { title: vscode.l10n.t("{0}, until this file is closed", LABELS[row.name]) },
    );
    if (!value) return;
    await choices.set(uri, row.name, value.label);
    await update();
  }

  return [
    item,
    ...choices.register(),
    vscode.window.onDidChangeTextEditorSelection(afterPause(update)),
    vscode.commands.registerCommand("pto.chooseFileOptions", choose),
    vscode.window.onDidChangeActiveTextEditor(update),
    server.onDidChange(update),
    server.onDidRead((uri) => uri === activeKernel() && update()),
  ];
}

/** A file may hold several programs, each with its own options. */
const cursorLine = () => vscode.window.activeTextEditor?.selection.active.line ?? 0;

function rows(options: FileOptions) {
  return (Object.keys(LABELS) as OptionName[]).map((name) => ({
    name,
    label: `${LABELS[name]}: ${options[name].value}`,
    description: vscode.l10n.t("from {0}", options[name].origin),
  }));
}
