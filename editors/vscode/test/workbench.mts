/** VS Code in headless Chromium, worked by keys and mouse. Each step waits for what it needs. */

import assert from "node:assert/strict";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { chromium, type Locator, type Page } from "playwright-core";
import { onPath, startCodeServer } from "./code-server.mts";

const PATIENCE_MS = 60_000;
const RETRY_MS = 500;
const ERROR_MESSAGE = ".notification-toast:has(.codicon-error)";
const SCREENSHOTS = join(import.meta.dirname, "../screenshots");
const THEMES = { light: ".monaco-workbench.vs", dark: ".monaco-workbench.vs-dark" };
const SETTINGS = {
  "breadcrumbs.enabled": false,
  "chat.disableAIFeatures": true,
  "editor.cursorBlinking": "solid",
  "editor.fontSize": 13,
  "editor.hover.above": false,
  "editor.minimap.enabled": false,
  "editor.scrollBeyondLastLine": false,
  "editor.stickyScroll.enabled": false,
  "extensions.autoCheckUpdates": false,
  "extensions.ignoreRecommendations": true,
  "files.autoSave": "off",
  "git.enabled": false,
  "pto.profile": false, // its hints arrive at a time of their own, and move the text
  "security.workspace.trust.banner": "never",
  "security.workspace.trust.startupPrompt": "never",
  "workbench.colorTheme": "Dark Modern",
  "workbench.preferredDarkColorTheme": "Dark Modern",
  "workbench.preferredLightColorTheme": "Light Modern",
  "workbench.quickOpen.closeOnFocusLost": false, // an editor may take the focus late
  "workbench.reduceMotion": "on",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.startupEditor": "none",
};

export class Workbench {
  page!: Page;
  private readonly home = mkdtempSync(join(tmpdir(), "pto-"));
  readonly folder = join(this.home, "kernels");
  private readonly cleanups: (() => Promise<void>)[] = [];

  /** Opens a folder with these files, which the user has not trusted unless `settings` say so. */
  async start(files: Record<string, string>, settings = {}, machineSettings = {}): Promise<void> {
    for (const [name, text] of Object.entries(files)) write(join(this.folder, name), text);
    write(join(this.home, "data/User/settings.json"), JSON.stringify({ ...SETTINGS, ...settings }));
    this.configure(machineSettings);
    const { host, password, stop } = await startCodeServer(this.home);
    this.cleanups.push(stop);
    const browser = await chromium.launch({
      executablePath: onPath("chromium"),
      env: { ...process.env, HOME: this.home },
      args: [
        "--disable-gpu",
        "--disable-lcd-text",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
      ],
    });
    this.cleanups.push(() => browser.close());
    this.page = await browser.newPage({ viewport: { width: 1440, height: 760 } });
    this.page.setDefaultTimeout(PATIENCE_MS);
    await this.page.request.post(`http://${host}/login`, { form: { password }, maxRedirects: 0 });
    await this.page.goto(`http://${host}/?folder=${this.folder}`);
    await this.find(".explorer-item").first().waitFor();
    await this.see(THEMES.dark);
    await this.run("View: Close Primary Side Bar");
  }

  async stop(): Promise<void> {
    for (const cleanup of this.cleanups.reverse()) await cleanup();
    rmSync(this.home, { recursive: true, force: true, maxRetries: 5 });
  }

  /** Declares a test that fails on an error message, and that leaves a bare window behind. */
  test(name: string, body: () => Promise<void>): void {
    test(name, async () => {
      try {
        await body();
        assert.deepEqual(await this.find(ERROR_MESSAGE).allInnerTexts(), []);
      } catch (error) {
        await this.screenshot(`failed-${name.replace(/\W+/g, "-")}`);
        throw error;
      } finally {
        await this.reset();
      }
    });
  }

  /** Replaces the user's settings for this machine. VS Code notices them a little later. */
  configure(settings: object): void {
    write(join(this.home, "data/Machine/settings.json"), JSON.stringify(settings));
  }

  find(selector: string, hasText?: string | RegExp): Locator {
    return this.page.locator(selector, { hasText }).filter({ visible: true });
  }

  see(selector: string, text?: string | RegExp): Promise<void> {
    return this.find(selector, text).first().waitFor();
  }

  seeNo(selector: string, text?: string | RegExp): Promise<void> {
    return this.find(selector, text).first().waitFor({ state: "detached" });
  }

  async press(...keys: string[]): Promise<void> {
    for (const key of keys) await this.page.keyboard.press(key);
  }

  /** Clicks a button whenever it is there, until `outcome` has come or has timed out. */
  async clickUntil(selector: string, outcome: Promise<void>): Promise<void> {
    const hasCome = outcome.then(() => true);
    const hasComeSoon = () => Promise.race([hasCome, setTimeout(RETRY_MS, false)]);
    while (!(await hasComeSoon())) {
      await this.find(selector)
        .click({ timeout: RETRY_MS })
        .catch(() => {});
    }
  }

  /** Waits until only a few lines of the editor in this group are marked, one with this text. */
  async seeMarked(group: number, text: string): Promise<void> {
    await this.page.waitForFunction(
      ([group, text]) => {
        const editor = document.querySelectorAll(".editor-group-container")[group];
        const top = (element: Element) => element.getBoundingClientRect().top;
        const all = (selector: string) => [...(editor?.querySelectorAll(selector) ?? [])];
        const marks = all(".view-overlays [class*=TextEditorDecorationType]").map(top);
        const marked = all(".view-line").filter((line) => marks.includes(top(line)));
        return marked.some((line) => line.textContent.includes(text)) && marked.length < 5;
      },
      [group, text] as const,
    );
  }

  /** Chooses from the quick pick that is open, or is about to be. */
  async pick(label: string): Promise<void> {
    await this.find(".quick-input-list .label-name", label).first().click({ noWaitAfter: true });
  }

  async run(command: string): Promise<void> {
    await this.quickOpen(`>${command}`, command);
  }

  async open(name: string): Promise<void> {
    await this.quickOpen(name, name);
    await this.see(`.editor-group-container.active .monaco-editor.focused[data-uri$="/${name}"]`);
  }

  async goTo(line: number, column: number): Promise<void> {
    await this.quickOpen(`:${line}:${column}`, `line ${line}`);
    await this.see(".statusbar-item", `Ln ${line}, Col ${column}`);
  }

  /** Drops what was typed, and closes all but the bare window. */
  async reset(): Promise<void> {
    await this.press("Escape", "Escape");
    // A session may be ending by itself, and then its toolbar goes before it can be clicked.
    await this.clickUntil(".debug-toolbar .codicon-debug-stop", this.seeNo(".debug-toolbar"));
    // The views go first. A webview that became active would take the keys, at a time of its own.
    await this.run("View: Focus First Editor Group");
    await this.run("View: Close Editors in Other Groups");
    await this.find(".editor-group-container").nth(1).waitFor({ state: "detached" });
    for (let open = await this.find(".tab").count(); open > 0; open--) {
      await this.run("View: Revert and Close Editor");
      await this.find(".tab")
        .nth(open - 1)
        .waitFor({ state: "detached" });
    }
  }

  async screenshot(name: string): Promise<void> {
    await this.page.screenshot({ path: join(SCREENSHOTS, `${name}.png`), animations: "disabled" });
  }

  /** Takes a screenshot in each theme, after `arrange`. */
  async screenshots(name: string, arrange?: (kind: string) => Promise<void>): Promise<void> {
    for (const [kind, theme] of Object.entries(THEMES)) {
      await this.run("Preferences: Toggle between Light/Dark Themes");
      await this.see(theme);
      await arrange?.(kind);
      await this.screenshot(`${name}-${kind}`);
    }
  }

  /** Types into the command palette, and chooses from it. */
  private async quickOpen(text: string, label: string): Promise<void> {
    await this.press("F1");
    await this.find(".quick-input-box input").fill(text);
    await this.pick(label);
  }
}

function write(path: string, text: string): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text, { mode: text.startsWith("#!") ? 0o755 : 0o644 });
}
