/** Registers the debugger: F5 with no launch.json, the Run and Debug lenses, and hovers. */

import { basename, dirname } from "node:path";
import * as vscode from "vscode";
import { debuggerCommand } from "./launch";
import { kernels } from "./protocol";
import type { Server } from "./server";

export const DEBUG_TYPE = "pto";
const SAVED_KERNELS = { language: "pto", scheme: "file" };
const LENSES = { "pto.run": vscode.l10n.t("Run"), "pto.debug": vscode.l10n.t("Debug") };
const FLAGS = { arch: "--pto-arch", backend: "--pto-backend", ptoasVersion: "--ptoas-version" };
const VALUE = /%[\w$.-]+(#\d+)?/;

export function offerDebugging(context: vscode.ExtensionContext, server: Server) {
  async function kernelsOf(uri: vscode.Uri) {
    return (await server.ask(kernels, { uri: `${uri}` })).kernels;
  }

  /** The kernel that the cursor is in or after. Where the server knows none, the adapter chooses. */
  async function kernelAtCursor({ document, selection }: vscode.TextEditor) {
    const found = await kernelsOf(document.uri).catch(() => []);
    return (found.findLast(({ line }) => line <= selection.active.line) ?? found[0])?.name;
  }

  /** Without a launch.json, VS Code gives a configuration that has no type. */
  async function resolveDebugConfiguration(_: unknown, given: vscode.DebugConfiguration) {
    if (given.type) return given;
    const editor = vscode.window.activeTextEditor;
    if (!editor || !vscode.languages.match(SAVED_KERNELS, editor.document)) {
      void vscode.window.showErrorMessage(vscode.l10n.t("Open a saved .pto file to run it."));
      return undefined;
    }
    return { ...given, ...configuration(editor.document.uri, await kernelAtCursor(editor)) };
  }

  /** The settings that the file is checked with, and a folder for relative paths. */
  function completed(folder: vscode.WorkspaceFolder | undefined, given: vscode.DebugConfiguration) {
    const { program, args = [] } = given;
    if (typeof program !== "string" || !Array.isArray(args)) return given; // the adapter says why
    const settings = vscode.workspace.getConfiguration("pto", vscode.Uri.file(program));
    const flags = Object.entries(FLAGS).flatMap(([name, flag]) => {
      const value = settings.get<string>(name);
      return value && value !== "auto" ? `${flag}=${value}` : [];
    });
    return { cwd: folder?.uri.fsPath ?? dirname(program), ...given, args: [...flags, ...args] };
  }

  /** A code lens passes its file and its kernel; a menu only the file, and the palette nothing. */
  async function start(noDebug: boolean, file?: unknown, name?: unknown): Promise<void> {
    const editor = vscode.window.activeTextEditor;
    const uri = file instanceof vscode.Uri ? file : editor?.document.uri;
    if (!uri) return;
    const kernel = typeof name === "string" ? name : editor && (await kernelAtCursor(editor));
    const hasBreakpoint = vscode.debug.breakpoints.some(
      (each) =>
        each instanceof vscode.SourceBreakpoint &&
        each.enabled &&
        `${each.location.uri}` === `${uri}`,
    );
    const launch = { ...configuration(uri, kernel), stopOnEntry: !hasBreakpoint };
    if (noDebug) await vscode.commands.executeCommand("workbench.panel.repl.view.focus");
    await vscode.debug.startDebugging(vscode.workspace.getWorkspaceFolder(uri), launch, {
      noDebug,
    });
  }

  async function provideCodeLenses({ uri }: vscode.TextDocument): Promise<vscode.CodeLens[]> {
    return (await kernelsOf(uri).catch(() => [])).flatMap(({ name, line }) =>
      Object.entries(LENSES).map(
        ([command, title]) =>
          new vscode.CodeLens(new vscode.Range(line, 0, line, 0), {
            title,
            command,
            arguments: [uri, name],
          }),
      ),
    );
  }

  return [
    vscode.commands.registerCommand("pto.run", (file, name) => start(true, file, name)),
    vscode.commands.registerCommand("pto.debug", (file, name) => start(false, file, name)),
    vscode.debug.registerDebugConfigurationProvider(DEBUG_TYPE, {
      resolveDebugConfiguration,
      resolveDebugConfigurationWithSubstitutedVariables: completed,
    }),
    vscode.debug.registerDebugAdapterDescriptorFactory(DEBUG_TYPE, {
      async createDebugAdapterDescriptor() {
        const { command, args, options } = await debuggerCommand(context);
        return new vscode.DebugAdapterExecutable(command, args, options);
      },
    }),
    vscode.languages.registerCodeLensProvider(SAVED_KERNELS, {
      provideCodeLenses,
      onDidChangeCodeLenses: server.onDidChange,
    }),
    vscode.languages.registerEvaluatableExpressionProvider(SAVED_KERNELS, {
      provideEvaluatableExpression(document, position) {
        const range = valueAt(document, position);
        return range && new vscode.EvaluatableExpression(range);
      },
    }),
  ];
}

export function valueAt(document: vscode.TextDocument, position: vscode.Position) {
  return document.getWordRangeAtPosition(position, VALUE);
}

function configuration(uri: vscode.Uri, kernel: string | undefined): vscode.DebugConfiguration {
  const name = kernel ? `@${kernel}` : basename(uri.fsPath);
  return { type: DEBUG_TYPE, request: "launch", name, program: uri.fsPath, kernel };
}
