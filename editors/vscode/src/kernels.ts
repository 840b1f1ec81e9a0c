/** Which documents the server reads: not compiled views, nor old versions in a diff. */

import * as vscode from "vscode";

export const KERNELS = ["file", "untitled"].map((scheme) => ({ language: "pto", scheme }));

export function activeKernel(): string | undefined {
  const document = vscode.window.activeTextEditor?.document;
  return document && vscode.languages.match(KERNELS, document) ? `${document.uri}` : undefined;
}
