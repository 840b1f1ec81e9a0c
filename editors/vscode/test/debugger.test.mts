/** The debugger of the installed extension, used as a user would. */

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, afterEach, before } from "node:test";
import { onPath } from "./code-server.mts";
import { Workbench } from "./workbench.mts";

const LENS = ".codelens-decoration a";
const VARIABLE = ".debug-variables .monaco-list-row";
const STACK = ".debug-call-stack .monaco-list-row";
const CONSOLE = ".repl .monaco-list-row";
const TOOLBAR = ".debug-toolbar";
const code = new Workbench();

const read = (path: string) => readFileSync(join(import.meta.dirname, path), "utf8");
const stoppedAt = (line: number) => code.see(`${STACK} .line-number`, new RegExp(`^${line}:`));
const heatMap = () => code.page.frameLocator("iframe.webview").frameLocator("#active-frame");

before(() =>
  code.start(
    {
      "add.pto": read("../../../examples/add.pto"),
      "long.pto": read("../../../examples/add.pto").replace(/%rows(?!:)/g, "%c256"),
      "nan.pto": read("kernels/nan.pto"),
      "padded.pto": read("kernels/padded.pto"),
      "deadlock.pto": read("kernels/deadlock.pto"),
      "endless.pto": read("kernels/endless.pto"),
      "broken.pto": "func.func @f() {\n  pto.tadd_typo\n  return\n}\n",
    },
    {
      "security.workspace.trust.enabled": false,
      "debug.openDebug": "openOnDebugBreak",
      "debug.internalConsoleOptions": "neverOpen",
      "window.dialogStyle": "custom",
    },
    { "pto.server.python": onPath("python3") }, // one that has NumPy
  ),
);
afterEach(() => code.run("Remove All Breakpoints"));
after(() => code.stop());

code.test("F5 needs no launch.json, and stops at a breakpoint", async () => {
  await code.open("add.pto");
  await code.see(LENS, "Debug");
  await code.goTo(24, 21);
  await code.press("F9", "F5");
  await stoppedAt(24);
  await code.see(STACK, "@add (%row = 0)");
  await code.see(VARIABLE, /%left.*\[16x256\]/);
  await code
    .find(".view-line span span", /^%right$/)
    .last()
    .hover();
  await code.see(".debug-hover-widget", "[16x256]");
  await code.screenshot("debug-hover");
  await code.press("Escape", "F10");
  await stoppedAt(25);
  await code.press("F5");
  await code.see(STACK, "@add (%row = 16)");
});

code.test("a tile opens as a heat map, which follows the steps", async () => {
  await code.open("padded.pto");
  await code.goTo(20, 5);
  await code.press("F9");
  await code.find(LENS, "Debug").click();
  await stoppedAt(20);
  const row = code.find(VARIABLE, /^%tile/);
  await row.hover();
  await row.locator(".codicon-table").click();
  for (const kind of ["positive", "negative", "padding", "unwritten"]) {
    await heatMap().locator(`td.${kind}`).first().waitFor();
  }
  await heatMap().locator("h1", { hasText: "%tile !pto.tile_buf<vec, 12x8xf32" }).waitFor();
  await code.screenshots("heat-map", (kind) => heatMap().locator(`body.vscode-${kind}`).waitFor());
  await code.find(`${TOOLBAR} .codicon-debug-step-over`).click();
  await heatMap().locator("td.wild", { hasText: "nan" }).first().waitFor();
  await code.screenshot("heat-map-nan");
});

code.test("a large buffer is drawn a part at a time", async () => {
  await code.open("long.pto");
  await code.goTo(19, 37);
  await code.press("F9", "F5");
  await stoppedAt(19);
  await code.goTo(7, 19);
  await code.run("PTO: Show Heat Map");
  await heatMap().locator("h1", { hasText: "%a" }).waitFor();
  await heatMap().locator("a", { hasText: "Later rows" }).click();
  await heatMap()
    .locator("th", { hasText: /^8192$/ })
    .waitFor();
});

code.test("a deadlock shows where every core waits", async () => {
  await code.open("deadlock.pto");
  await code.see(LENS, "Debug");
  await code.press("F5");
  await code.see(".exception-widget", "waits for ever");
  await code.see(STACK, "cube core waits for flag 1");
  await code.see(STACK, "vector core 1 waits for flag 0");
  await code.screenshot("deadlock");
});

code.test("a NaN stops the run where it is stored", async () => {
  await code.open("nan.pto");
  await code.see(LENS, "Debug");
  await code.press("F5");
  await code.see(".exception-widget", "line 14: this makes");
  await stoppedAt(15);
  await code.screenshot("nan");
});

code.test("a kernel that never ends is paused, and stopped", async () => {
  await code.open("endless.pto");
  await code.see(LENS, "Debug");
  await code.press("F5");
  await code.see(TOOLBAR);
  // A pause does nothing until VS Code has learnt of the threads, and it shows no lone one.
  await code.clickUntil(`${TOOLBAR} .codicon-debug-pause`, code.see(STACK, "@endless"));
});

code.test("a bad launch says why", async () => {
  await code.open("broken.pto");
  await code.press("F5");
  await code.see(".monaco-dialog-box", /broken\.pto:2:3.*pto\.tadd_typo/);
  await code.screenshot("bad-launch");
});

code.test("Run prints the arguments and the results", async () => {
  await code.open("add.pto");
  await code.find(LENS, "Run").click();
  await code.see(CONSOLE, "which wrote %sum");
  await code.seeNo(TOOLBAR);
  await code.screenshot("run");
});

code.test("comparing with the saved file finds the edit that changes numbers", async () => {
  await code.open("add.pto");
  await code.goTo(24, 12);
  await code.press("Delete", "Delete", "Delete");
  await code.page.keyboard.insertText("sub");
  await code.see(".view-line", "pto.tsub");
  await code.goTo(1, 1);
  await code.run("PTO: Compare with the Saved or Committed Version");
  await code.see(".statusbar-item", "Ln 24,");
  await code.screenshot("comparison");
  await code.run("View: Focus Problems");
  await code.see(".markers-panel .monaco-list-row", "The results differ");
});
