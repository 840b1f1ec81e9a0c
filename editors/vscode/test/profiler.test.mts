/** The profiler in the installed extension, used as a user would. */

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, before } from "node:test";
import { onPath } from "./code-server.mts";
import { Workbench } from "./workbench.mts";

const LENS = ".codelens-decoration a";
const HINT = ".view-line [class*=dyn-rule]";
const code = new Workbench();
const read = (path: string) => readFileSync(join(import.meta.dirname, path), "utf8");
const panel = () => code.page.frameLocator("iframe.webview").frameLocator("#active-frame");
const themed = (kind: string) => panel().locator(`body.vscode-${kind}`).waitFor();

before(() =>
  code.start(
    { "add.pto": read("../../../examples/add.pto"), "mixed.pto": read("kernels/mixed.pto") },
    {
      "security.workspace.trust.enabled": false,
      "pto.server.python": onPath("python3"),
      "pto.profile": true,
    },
  ),
);
after(() => code.stop());

code.test(
  "a lens leads to the timeline, a bar to its line, and advice to a faster kernel",
  async () => {
    await code.open("add.pto");
    await code.see(LENS, "Double-buffer this loop: saves about");
    await code.see(HINT, /%,.a.guess/);
    await code.find(LENS, "cycles, bound by MTE2").click();
    const headline = panel().locator("svg text", { hasText: "cycles, bound by" });
    const slow = (await headline.textContent()) ?? "";
    await code.screenshots("timeline", themed);
    const stalls = await panel().locator(".stall title").allTextContents();
    assert.match(stalls.join("\n"), /tload on line 22 waits for pto.tstore on line 25 .* flag 0/);
    await panel().locator('.bar[data-line="24"]').first().click();
    await code.see(".statusbar-item", "Ln 24, Col 7");

    await code.goTo(18, 6);
    await code.press("Control+.");
    await code.see(".action-widget .monaco-list-row.focused", "Double-buffer this loop");
    await code.press("Enter");
    await code.see(".view-line", "pto.multi_tile_get");
    await headline.filter({ hasNotText: slow }).waitFor();
  },
);

code.test(
  "the timeline of a mixed kernel has all its cores, and totals by Python line",
  async () => {
    await code.open("mixed.pto");
    await code.find(LENS, "cycles, bound by").click();
    await panel().locator("svg text", { hasText: "vector 1 MTE3" }).first().waitFor();
    await panel().locator("div", { hasText: "layer.py:12: about" }).waitFor();
    await code.screenshots("timeline-mixed", themed);
    await panel().locator("a", { hasText: /^4×/ }).click();
    await panel().locator("nav b", { hasText: "4×" }).waitFor();
    await code.screenshot("timeline-mixed-zoomed");
  },
);
