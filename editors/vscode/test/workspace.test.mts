/** A folder of generated kernels: the Problems panel, and the way to and from the Python. */

import assert from "node:assert/strict";
import { renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before } from "node:test";
import { Workbench } from "./workbench.mts";

const ROW = ".markers-panel .monaco-list-row";
const code = new Workbench();
const path = (name: string) => join(code.folder, name);
const kernel = (...statements: string[]) =>
  `func.func @f(%n: i32) {\n${statements.map((text) => `  ${text}\n`).join("")}  return\n}\n`;

before(() =>
  code.start({
    "model.py": "def negate(n):\n    return -n\n",
    "my kernels/negate.pto": kernel(
      '%zero = arith.constant 0 : i32 loc("model.py":2:12)',
      '%minus = arith.negf %zero : i32 loc("model.py":2:12)',
    ),
    "my kernels/typo.pto": kernel("pto.first_typo"),
    "sound.pto": kernel(),
  }),
);
after(() => code.stop());

code.test("the panel follows tabs, files, folders and the configuration", async () => {
  await code.run("View: Focus Problems");
  await code.see(ROW, "pto.first_typo"); // with no file open, and no command

  await code.open("typo.pto");
  await code.goTo(2, 3);
  await code.page.keyboard.insertText("// ");
  await code.seeNo(ROW, "pto.first_typo");
  await code.run("View: Revert and Close Editor");
  await code.see(ROW, "pto.first_typo");

  await code.run("View: Toggle Maximized Panel"); // a row that is out of sight does not exist
  writeFileSync(path("sound.pto"), kernel("pto.second_typo"));
  await code.see(ROW, "pto.second_typo");
  renameSync(path("my kernels"), path("moved"));
  await code.see(ROW, /typo\.pto.*moved/);
  await code.seeNo(ROW, "my kernels");

  writeFileSync(path("pto-ls.toml"), 'arch = "a9"\n');
  await code.see(ROW, "invalid-configuration");
  await code.screenshot("problems");
  writeFileSync(path("pto-ls.toml"), 'ignore = ["unknown-op"]\n');
  await code.seeNo(ROW, "invalid-configuration");
  await code.seeNo(ROW, "_typo");
  rmSync(path("pto-ls.toml"));
  await code.see(ROW, "pto.second_typo");
  writeFileSync(path("sound.pto"), kernel());
  await code.seeNo(ROW, "pto.second_typo");
  await code.run("View: Toggle Maximized Panel");
});

code.test("a Python line shows its findings, and leads to its statements", async () => {
  await code.open("model.py");
  await code.see(".squiggly-error");
  await code.goTo(2, 13);
  await code.run("Show or Focus Hover");
  await code.see(".monaco-hover", "the statement that this line became");
  await code.screenshot("python-finding");
  await code.press("Escape");
  await code.run("PTO: Go to Generated Statements");
  const statements = code.find(".peekview-widget .monaco-list-row", "arith.");
  await statements.nth(1).waitFor();
  assert.equal(await statements.count(), 2);
  await code.screenshot("python-statements");
  await statements.nth(1).dblclick();
  await code.see(".tab.active", "negate.pto");
  await code.see(".statusbar-item", "Ln 3,");
});
