// A real `kerf serve` and a real Chromium, for the tests to share.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { text as textOf } from "node:stream/consumers";
import { chromium } from "playwright-core";

export const TARGET = resolve(process.env.CARGO_TARGET_DIR ?? "target");
export const KERF = join(TARGET, "debug/kerf");
const WEBGPU = ["--enable-unsafe-webgpu", "--use-webgpu-adapter=swiftshader"];

export const caseText = (path) => readFileSync(join("cases", path), "utf8");

/** glslang's binary of a GLSL file. */
export const compileGlsl = (path) => execFileSync(KERF, ["emit", path, "--to", "spirv"]);

/** `installed` is another kerf, with its own page: its `program`, `cwd` and `env`. */
export async function serve(options = [], environment = {}, installed = undefined) {
  const page = installed ? [] : ["--page", "dist"];
  const server = spawn(installed?.program ?? KERF, ["serve", "--listen", "127.0.0.1:0", ...page, ...options], {
    cwd: installed?.cwd,
    env: { ...(installed?.env ?? process.env), ...environment },
    stdio: ["ignore", "pipe", installed ? "pipe" : "ignore"],
  });
  const log = installed && textOf(server.stderr);
  const [address] = await once(createInterface(server.stdout), "line");
  const stop = async () => {
    if (server.kill()) await once(server, "exit");
  };
  return { address, bare: address.split("#")[0], stop, log };
}

export function launch({ webgpu }) {
  const folders = process.env.PATH.split(delimiter);
  const names = ["chromium", "chromium-browser", "google-chrome"];
  const onPath = names.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
  return chromium.launch({
    executablePath: process.env.KERF_CHROMIUM ?? onPath,
    args: ["--disable-quic", ...(webgpu ? WEBGPU : ["--disable-gpu", "--disable-software-rasterizer"])],
  });
}

/** The kerf page, driven as a user would. */
export class Kerf {
  static async open(browser, address, options = {}) {
    const context = await browser.newContext({
      viewport: { width: 1360, height: 800 },
      permissions: ["clipboard-read", "clipboard-write"],
      serviceWorkers: "block",
      ...options,
    });
    const kerf = new Kerf();
    kerf.page = await context.newPage();
    kerf.page.setDefaultTimeout(90_000);
    await kerf.page.goto(address);
    await kerf.page.locator(".notices li").first().waitFor({ state: "attached" });
    return kerf;
  }

  close() {
    return this.page.context().close();
  }

  button(name) {
    return this.page.getByRole("button", { name, exact: true });
  }

  tab(name) {
    return this.page.getByRole("tab", { name }).click();
  }

  example(label) {
    return this.page.getByLabel("Examples").selectOption({ label });
  }

  /** Of the source. */
  line(hasText) {
    return this.page.locator(".editor .cm-line", { hasText });
  }

  /** Points at the first character of `part`, in the source line that has `hasText`. */
  async hoverText(hasText, part) {
    const { x, y } = await this.line(hasText).evaluate((line, part) => {
      const walker = document.createTreeWalker(line, NodeFilter.SHOW_TEXT);
      while (!walker.nextNode().data.includes(part));
      const [range, at] = [new Range(), walker.currentNode.data.indexOf(part)];
      range.setStart(walker.currentNode, at);
      range.setEnd(walker.currentNode, at + 1);
      return range.getBoundingClientRect().toJSON();
    }, part);
    await this.page.mouse.move(x + 3, y + 6);
  }

  /** Adds the pane if it is the next. */
  async showPane(place, subject, target) {
    const pane = this.page.locator(".pane").nth(place);
    if ((await pane.count()) === 0) await this.button("Add a pane").click();
    await pane.getByLabel("What it shows").selectOption(subject);
    if (target) {
      await pane.getByLabel("Compiler and options").fill(target);
      await this.page.keyboard.press("Enter");
    }
    return pane;
  }

  paneSubjects() {
    return this.page.locator(".pane").evaluateAll((panes) => panes.map((pane) => pane.dataset.subject));
  }

  async download(button) {
    const [download] = await Promise.all([this.page.waitForEvent("download"), button.click()]);
    return { name: download.suggestedFilename(), text: readFileSync(await download.path(), "utf8") };
  }

  /** Waits until `open` has replaced the text. */
  async #replaceText(open) {
    await this.page.getByLabel("Examples").selectOption("0");
    await this.page.getByText("Counts bytes into 16 bins").waitFor();
    await open();
    await this.page.getByText("Counts bytes into 16 bins").waitFor({ state: "detached" });
  }

  load(text, name = "case.wgsl") {
    const file = { name, mimeType: "text/plain", buffer: Buffer.from(text) };
    return this.#replaceText(() => this.page.locator("input[type=file]").setInputFiles(file));
  }

  drop(contents, name) {
    return this.#replaceText(() => this.dropOnly(contents, name));
  }

  /** Drags a real file onto the editor, as the browser sees it when it comes from the desktop. */
  async dropOnly(contents, name) {
    const folder = join(TARGET, "tmp/dropped");
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, name), contents);
    const { x, y } = await this.page.locator(".editor").boundingBox();
    const data = { items: [], files: [join(folder, name)], dragOperationsMask: 1 };
    const session = await this.page.context().newCDPSession(this.page);
    for (const type of ["dragEnter", "dragOver", "drop"]) {
      await session.send("Input.dispatchDragEvent", { type, x: x + 200, y: y + 10, data });
    }
    await session.detach();
  }

  async paste(text) {
    await this.page.getByLabel("Kernel source").click();
    await this.page.keyboard.press("Control+a");
    await this.page.keyboard.insertText(text);
  }

  /** By copying it, since the editor draws only the lines in view. */
  async text() {
    const source = this.page.getByLabel("Kernel source");
    await source.press("Control+a");
    const text = await source.evaluate((element) => {
      const clipboardData = new DataTransfer();
      element.dispatchEvent(new ClipboardEvent("copy", { clipboardData, bubbles: true }));
      return clipboardData.getData("text/plain");
    });
    await source.press("Control+Home");
    return text;
  }

  async choose(targets) {
    await this.page.locator(".picker:enabled").waitFor();
    for (const chip of await this.page.locator(".chip").all()) {
      await chip.getByRole("checkbox").setChecked(targets.includes(await chip.innerText()));
    }
  }

  async start() {
    const earlier = await this.page.$(".verdict");
    await this.button("Run").click();
    await earlier?.waitForElementState("hidden");
  }

  async result() {
    const verdict = await this.page.locator(".verdict").getAttribute("data-verdict");
    const statuses = await this.page
      .locator(".targets > li")
      .evaluateAll((items) => Object.fromEntries(items.map((item) => [item.dataset.target, item.dataset.status])));
    const [suspect] = await this.page.locator(".suspect strong").allInnerTexts();
    return { verdict, statuses, suspect, text: await this.page.locator(".results").innerText() };
  }

  async run(text, targets) {
    if (text) await this.load(text);
    if (targets) await this.choose(targets);
    await this.start();
    return this.result();
  }

  /** What the picker says of each target that is there, such as its driver's version. */
  details() {
    const chips = this.page.locator(".chip:not(.missing)");
    return chips.evaluateAll((all) => Object.fromEntries(all.map((chip) => [chip.textContent.trim(), chip.title])));
  }

  async screenshot(name) {
    mkdirSync(join(TARGET, "screenshots"), { recursive: true });
    await this.page.screenshot({ path: join(TARGET, "screenshots", `${name}.png`) });
  }
}

/** A case with one output of four words. */
export const kernel = (directives, body) => `${directives}
// kerf: buffer out u32 = 1 2 3 4
@group(0) @binding(0) var<storage, read_write> out: array<u32>;
@compute @workgroup_size(1) fn main() { ${body} }`;
