/** The elements of a value as a heat map, which follows the kernel from stop to stop. */

import * as vscode from "vscode";
import { DEBUG_TYPE, valueAt } from "./debugging";
import { type HeatMap, heatMapPage, type Turn } from "./heat-map-page";

const TURN = "pto.turnHeatMap";

/** What has no name, as the slot of a queue, can be shown only until the kernel goes on. */
type Subject = { expression: string } | { variablesReference: number };

/** What the menus of the Variables and Watch views pass. */
interface Clicked {
  variable?: { evaluateName?: string; variablesReference: number };
}

export function showHeatMaps(): vscode.Disposable[] {
  let panel: vscode.WebviewPanel | undefined;
  let shown: { subject: Subject; turn: Turn; map?: HeatMap } | undefined;

  function paint(problem?: string): void {
    if (panel) panel.webview.html = heatMapPage(shown?.map, problem, TURN);
  }

  async function draw(): Promise<void> {
    const [target, frame] = [shown, vscode.debug.activeStackItem];
    if (!target || !(frame instanceof vscode.DebugStackFrame)) return;
    if (frame.session.type !== DEBUG_TYPE) return;
    const request = { ...target.subject, ...target.turn, frameId: frame.frameId };
    let problem: string | undefined;
    try {
      target.map = await frame.session.customRequest("pto/heatMap", request);
    } catch (error) {
      problem = error instanceof Error ? error.message : String(error);
    }
    if (target === shown) paint(problem);
  }

  async function show(clicked?: Clicked): Promise<void> {
    const subject = await subjectOf(clicked);
    if (!subject) return;
    shown = { subject, turn: { row: 0, column: 0 } };
    if (panel) {
      panel.reveal(undefined, true);
    } else {
      panel = vscode.window.createWebviewPanel(
        "pto.heatMap",
        vscode.l10n.t("Heat Map"),
        { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true },
        { enableCommandUris: [TURN], localResourceRoots: [], enableFindWidget: true },
      );
      panel.onDidDispose(() => {
        panel = shown = undefined;
      });
    }
    await draw();
  }

  return [
    { dispose: () => panel?.dispose() },
    vscode.commands.registerCommand("pto.showHeatMap", show),
    vscode.commands.registerCommand(TURN, (turn: Turn) => {
      shown &&= { ...shown, turn };
      return draw();
    }),
    vscode.debug.onDidChangeActiveStackItem(draw),
    vscode.debug.onDidTerminateDebugSession(({ type }) => {
      if (type === DEBUG_TYPE) paint(vscode.l10n.t("The run has ended."));
    }),
  ];
}

/** The variable that was clicked, the value at the cursor, or else what the user types. */
async function subjectOf(clicked?: Clicked): Promise<Subject | undefined> {
  if (clicked?.variable) {
    const { evaluateName: expression, variablesReference } = clicked.variable;
    return expression ? { expression } : { variablesReference };
  }
  const editor = vscode.window.activeTextEditor;
  const range = editor && valueAt(editor.document, editor.selection.active);
  const expression = range
    ? editor.document.getText(range)
    : await vscode.window.showInputBox({
        prompt: vscode.l10n.t("The value to draw"),
        placeHolder: "%tile",
      });
  return expression ? { expression } : undefined;
}
