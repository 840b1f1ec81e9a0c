/** What the extension declares agrees with the server that it carries. */

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import manifest from "../package.json" with { type: "json" };
import english from "../package.nls.json" with { type: "json" };
import snippets from "../snippets.json" with { type: "json" };

const BUNDLE = join(import.meta.dirname, "../dist/server");

/** With no site-packages, the bundle has to be complete. */
const python = (args: string[], input = "") =>
  execFileSync("python3", ["-E", "-S", "-B", ...args], { cwd: BUNDLE, input, encoding: "utf8" });

test("the versions are the same", () => {
  assert.equal(python([".", "--version"]).trim(), `pto-ls ${manifest.version}`);
});

test("the settings offer the server's choices", () => {
  const script = "import json, pto_ls.flags; print(json.dumps(pto_ls.flags.CHOICES))";
  const choices: Record<string, string[]> = JSON.parse(python(["-c", script]));
  const settings: Record<string, { type: string; enum?: string[] }> =
    manifest.contributes.configuration.properties;
  for (const [name, values] of Object.entries(choices)) {
    assert.deepEqual(settings[`pto.${name}`]?.enum, ["auto", ...values]);
  }
});

test("every command is in the bundle and in the README", () => {
  const read = (name: string) => readFileSync(join(import.meta.dirname, "..", name), "utf8");
  const texts: Record<string, string> = english;
  for (const { command, title: key } of manifest.contributes.commands) {
    const title = texts[key.replaceAll("%", "")];
    assert.ok(read("dist/extension.js").includes(`"${command}"`), command);
    assert.ok(
      read("README.md").includes(`| ${title} | \`${command.replace("pto.", "")}\``),
      command,
    );
  }
});

for (const [name, { body }] of Object.entries(snippets)) {
  test(`the snippet compiles: ${name}`, () => {
    const text = body.join("\n").replace(/\$\{\d[:|]([^,}]*)[^}]*\}|\$0/g, "$1");
    assert.match(python([".", "compile", "--enable-insert-sync", "-"], text), /AICORE void/);
  });
}
