/** The installed extension, used as a user would. */

import assert from "node:assert/strict";
import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before } from "node:test";
import { onPath } from "./code-server.mts";
import { Workbench } from "./workbench.mts";

const LINE = ".view-line";
const ERROR = ".squiggly-error";
const STATUS = ".statusbar-item";
const SUGGESTION = ".suggest-widget .monaco-list-row.focused";
const code = new Workbench();
const marker = join(code.folder, "ran");

const example = (name: string) =>
  readFileSync(join(import.meta.dirname, "../../../examples", name), "utf8");

before(() =>
  code.start({
    "add.pto": example("add.pto"),
    "named.pto": example("add.pto").replace("@add", '@"<b>&amp;"'),
    "moving.pto": example("add.pto"),
    "programs.pto": `${example("add.pto")}// -----\n${example("softmax.pto")}`,
    "widening.pto": example("mistakes/widening.pto"),
    "race.pto": example("mistakes/race.pto"),
    "never-opened.pto": "func.func @f() {\n  pto.tadd_typo\n  return\n}\n",
    // Each of these leaves the marker, if it is ever run.
    ".vscode/settings.json": JSON.stringify({
      "pto.server.path": join(code.folder, "program"),
      "pto.server.python": join(code.folder, "program"),
    }),
    program: `#!/bin/sh\ntouch '${marker}'\n`,
    "json.py": `open(${JSON.stringify(marker)}, "w")\n`,
  }),
);
after(() => code.stop());

code.test("a widening cast is underlined, explained and fixed", async () => {
  await code.open("widening.pto");
  await code.see(ERROR);
  await code.screenshots("hover", async () => {
    await code.goTo(16, 21);
    await code.run("Show or Focus Hover");
    await code.see(".monaco-hover", /32.*64/);
  });
  await code.goTo(13, 20);
  await code.run("Show or Focus Hover");
  await code.see(".monaco-hover", "view-widening");
  await code.screenshot("diagnostic");
  await code.press("Escape", "Control+.");
  await code.see(".action-widget .monaco-list-row.focused", "cast");
  await code.screenshot("quick-fix");
  await code.press("Enter");
  await code.seeNo(LINE, "unrealized_conversion_cast");
  await code.seeNo(ERROR);
});

code.test("a race is underlined, and its fix makes the kernel proved", async () => {
  await code.open("race.pto");
  await code.see(".squiggly-warning");
  await code.see(".codelens-decoration", "UB");
  await code.screenshots("race", async () => {
    await code.goTo(20, 8);
    await code.run("Show or Focus Hover");
    await code.see(".monaco-hover", "sync-race");
  });
  await code.press("Escape", "Control+.");
  await code.see(".action-widget .monaco-list-row.focused", "flag");
  await code.press("Enter");
  await code.see(".codelens-decoration", /proved\sfree\sof\sraces/);
});

code.test("nothing from an untrusted workspace runs", async () => {
  await code.see(STATUS, "Restricted Mode");
  assert.equal(existsSync(marker), false);
});

code.test("an op is completed, and then its operand and its type", async () => {
  await code.open("add.pto");
  await code.goTo(24, 1);
  await code.press("Control+Enter");
  await code.page.keyboard.type("pto.tsqr");
  await code.see(SUGGESTION, "pto.tsqrt");
  await code.screenshot("completion");
  await code.press("Enter");
  await code.see(LINE, /pto\.tsqrt\sins\(.*outs\(/);
  await code.page.keyboard.type("%le");
  await code.see(SUGGESTION, "%left");
  await code.press("Enter");
  await code.see(LINE, /tsqrt\sins\(%left/);
  await code.press("Tab", "Control+Space");
  await code.see(SUGGESTION, "from the operands");
  await code.press("Enter");
  await code.see(LINE, /tsqrt\sins\(%left\s:\s!tile\)/);
});

code.test("a value is renamed", async () => {
  await code.open("add.pto");
  await code.goTo(17, 7);
  await code.press("F2");
  await code.find(".rename-box input").fill("addend");
  await code.press("Enter");
  await code.see(LINE, /ins\(%left,\s%addend/);
  await code.seeNo(LINE, "%right");
});

code.test("the status bar shows and changes a file's options", async () => {
  await code.open("add.pto");
  await code.find(STATUS, "a5 · level2 · emitc").click();
  await code.see(".quick-input-list-entry", /Arch: a5.*from pto\.target_arch/);
  await code.screenshot("options");
  await code.pick("Level: level2");
  await code.pick("level3");
  await code.see(STATUS, "a5 · level3 · emitc");
  await code.see(ERROR); // these tiles have no addresses
  code.configure({ "pto.backend": "vpto" });
  await code.see(STATUS, "a5 · level3 · vpto");
  code.configure({});
  await code.see(STATUS, "emitc");
});

code.test("the status bar follows the cursor, and keeps a choice through a restart", async () => {
  await code.open("programs.pto");
  await code.see(STATUS, "a5 · level2 · emitc");
  await code.press("Control+End");
  await code.find(STATUS, "a2a3 · level3 · emitc").click();
  await code.pick("Back end: emitc");
  await code.pick("vpto");
  await code.see(STATUS, "level3 · vpto");
  await code.run("PTO: Restart the Server");
  await code.goTo(1, 1);
  await code.see(STATUS, "a5 · level2 · vpto");
});

code.test("the views stay with a file that is rewritten, and say when it is gone", async () => {
  const path = join(code.folder, "moving.pto");
  const other = example("matmul.pto").replace("module", "module @other");
  const map = code.page.frameLocator("iframe.webview").frameLocator("#active-frame");
  await code.open("moving.pto");
  await code.goTo(17, 7);
  await code.run("PTO: Show Memory Map");
  await map.locator("a", { hasText: "2×" }).click();
  await map.locator("nav b", { hasText: "2×" }).waitFor();
  writeFileSync(path, `${other}// -----\n${example("add.pto").replaceAll("%right", "%second")}`);
  await map.locator("svg text", { hasText: "%second" }).first().waitFor();
  await code.find(".tab", "moving.pto").click({ button: "middle" });
  await code.seeNo(".tab", "moving.pto");
  writeFileSync(path, example("add.pto").replaceAll("%right", "%third"));
  await map.locator("svg text", { hasText: "%third" }).first().waitFor();
  renameSync(path, `${path}.old`);
  await map.locator("[role=alert]", { hasText: "moving.pto no longer exists" }).waitFor();
  renameSync(`${path}.old`, path);
  await map.locator("[role=alert]").waitFor({ state: "detached" });
  await code.find(".tab", "Memory Map").click({ button: "middle" });

  await code.open("moving.pto");
  await code.run("PTO: Show Compiled Output");
  await code.pick("C++");
  await code.see(".tab", "moving.cpp");
  await code.find(".tab", "moving.pto").click({ button: "middle" });
  renameSync(path, `${path}.old`);
  await code.see(STATUS, "Output is out of date");
});

code.test("types are dimmed, and all is fixed at once", async () => {
  await code.open("widening.pto");
  await code.see(ERROR);
  await code.run("PTO: Fix All Safe Problems");
  await code.seeNo(LINE, "unrealized_conversion_cast");
  const dimmed = `${LINE} [class*=TextEditorDecorationType]`;
  await code.run("PTO: Toggle Dimmed Types");
  await code.see(dimmed, "!pto.tile_buf");
  await code.seeNo(dimmed, "pto.tload");
  await code.screenshots("dimmed");
  await code.run("PTO: Toggle Dimmed Types");
  await code.seeNo(dimmed);
});

code.test("the compiled output follows the cursor and the text", async () => {
  await code.open("add.pto");
  await code.run("PTO: Show Compiled Output");
  await code.pick("C++");
  await code.goTo(24, 12);
  await code.seeMarked(1, "TADD(");
  await code.see(`${LINE} span span:not(.mtk1)`, /TADD/); // once it is coloured
  await code.screenshots("compiled");
  await code.press("Delete", "Delete", "Delete");
  await code.see(STATUS, "Output is out of date");
  await code.see(LINE, "TADD(");
  await code.screenshot("compiled-stale");
  await code.page.keyboard.insertText("mul");
  await code.seeMarked(1, "TMUL(");
  await code.seeNo(STATUS, "Output is out of date");
  await code.find(`${LINE} span span`, /TSTORE/).click({ position: { x: 5, y: 5 } });
  await code.seeMarked(0, "pto.tstore");
});

code.test("the IR after a pass is shown", async () => {
  await code.open("add.pto");
  await code.run("PTO: Show Compiled Output");
  await code.find(".quick-input-box input").fill("memory");
  await code.pick("memory");
  await code.goTo(17, 7);
  await code.seeMarked(1, "addr");
  await code.screenshot("after-pass");
});

code.test("a code lens leads to the memory map, where names stay text", async () => {
  await code.open("named.pto");
  await code.find(".codelens-decoration a", "UB 32 of 248 KiB").click();
  const map = code.page.frameLocator("iframe.webview").frameLocator("#active-frame");
  await map.locator("svg text", { hasText: "<b>&amp;" }).waitFor();
  await map.locator("svg text", { hasText: "%right" }).first().waitFor();
  await code.screenshots("memory-map", (kind) => map.locator(`body.vscode-${kind}`).waitFor());
  await code
    .find(LINE, "%right")
    .first()
    .click({ position: { x: 5, y: 5 } });
  await code.press("Control+Home", "Enter", "Enter", "Enter");
  await code.goTo(20, 7);
  await code.press("F2");
  await code.find(".rename-box input").fill("addend");
  await code.press("Enter");
  await map.locator("svg text", { hasText: "%addend" }).first().waitFor();
});

code.test("the inserted flags are hinted, and written into the source", async () => {
  const hint = `${LINE} [class*=dyn-rule]`;
  await code.open("add.pto");
  await code.see(hint, "MTE2");
  await code.screenshots("flags", () => code.see(hint, "MTE2")); // a new theme draws them anew
  await code.goTo(24, 12);
  await code.press("Control+.");
  await code.find(".action-widget .monaco-list-row", /flags/).click({ force: true });
  await code.see(LINE, "pto.set_flag");
});

code.test("checking the workspace finds problems in closed files", async () => {
  await code.run("PTO: Check the Workspace");
  await code.see(".markers-panel .monaco-list-row", "pto.tadd_typo");
  await code.press("Control+j");
});

code.test("without Python it says what to do, and recovers", async () => {
  await code.open("widening.pto");
  code.configure({ "pto.server.python": join(code.folder, "missing") });
  await code.see(".notification-toast", "needs Python 3.11 or later");
  await code.seeNo(ERROR);
  await code.screenshot("no-python");
  await code.run("Notifications: Clear All Notifications");
  code.configure({ "pto.server.path": onPath("pto-ls"), "pto.trace.server": "messages" });
  await code.see(ERROR);
  await code.run("PTO: Restart the Server");
  await code.run("PTO: Show the Server's Log");
  await code.see(`.output-view ${LINE}`, /Received\sresponse/);
});
