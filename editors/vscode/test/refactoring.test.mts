/** The refactorings of the installed extension, used as a user would. */

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, before } from "node:test";
import { onPath } from "./code-server.mts";
import { Workbench } from "./workbench.mts";

const PREVIEW = ".bulk-edit-panel";
const code = new Workbench();
const kernel = readFileSync(join(import.meta.dirname, "kernels/rms_norm.pto"), "utf8");

before(() =>
  code.start(
    { "rms_norm.pto": kernel },
    { "security.workspace.trust.enabled": false, "pto.server.python": onPath("python3") },
  ),
);
after(() => code.stop());

async function changeChunk(to: string): Promise<void> {
  await code.goTo(kernel.split("\n").findIndex((line) => line.includes("%chunk =")) + 1, 9);
  await code.run("PTO: Change the Tile's Shape or Element Type");
  await code.see(".quick-input-title", "Change %chunk");
  const answer = code.find(".quick-input-box input");
  assert.equal(await answer.inputValue(), "16x64xf32");
  await answer.fill(to);
  await code.press("Enter");
}

code.test("a kernel is retiled after a preview, or the reason is given", async () => {
  await code.open("rms_norm.pto");
  await code.see(".codelens-decoration a");
  await changeChunk("16x96");
  await code.see(".notification-toast", "trips of 96 would not cover");
  await code.run("Notifications: Clear All Notifications");

  await changeChunk("16x128");
  await code.find(`${PREVIEW} input[type=checkbox]`).first().check();
  await code.screenshot("retiling-preview");
  await code.find(`${PREVIEW} .monaco-button`, "Apply").click();
  await code.see(".view-line", /scf.for.%i.=.%c0_index.to.%c4_index/);
  await code.see(".view-line", /arith.muli.%i,.%c128_index/);
  await code.see(".view-line", /%chunk.=.*valid_col.=.%c128_index/);
  await code.seeNo(".squiggly-error, .squiggly-warning");
});
