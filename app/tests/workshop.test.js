// The gallery, the page's looks, and the page as static files.

import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { extname, join } from "node:path";
import { after, afterEach, before, test } from "node:test";
import { Kerf, launch, serve } from "./support.js";

let server, browser, kerf;

before(async () => {
  [server, browser] = await Promise.all([serve(), launch({ webgpu: true })]);
});
afterEach(() => kerf.close());
after(() => Promise.all([browser.close(), server.stop()]));

for (const [kind, verdicts] of [
  ["Wrong value", ["mismatch", "mismatch", "mismatch", "agree"]],
  ["Compiler crash", ["crash", "crash"]],
  ["Race", ["undefined", "agree"]],
  ["Legal float difference", ["agree", "mismatch"]],
]) {
  test(`the story "${kind}" comes true, by the keyboard alone`, async (t) => {
    kerf = await Kerf.open(browser, server.bare);
    if (!(await kerf.details()).webgpu?.includes("Chromium 156")) return t.skip("it needs Chromium 156");
    await kerf.page.getByRole("tab", { name: "Results" }).press("ArrowLeft");
    await kerf.page.getByRole("button", { name: new RegExp(`^${kind}`, "i") }).press("Enter");
    const story = kerf.page.getByRole("region", { name: "Story" });
    for (const [step, verdict] of verdicts.entries()) {
      await story.locator(".primary:focus").waitFor();
      await kerf.page.keyboard.press("Enter");
      await story.getByText(`${step + 2} of`).waitFor();
      await story.locator("[aria-disabled=false]").waitFor();
      assert.equal(await kerf.page.locator("[role=tab] .badge").innerText(), verdict);
    }
    await kerf.page.keyboard.press("Enter");
    await kerf.page.locator(".gallery").waitFor();
  });
}

test("a story ends when another text takes its place", async () => {
  kerf = await Kerf.open(browser, server.bare);
  await kerf.tab("Gallery");
  await kerf.page.getByRole("button", { name: /^Race/i }).click();
  await kerf.button("Try it").waitFor();
  await kerf.example("All agree: a histogram");
  await kerf.button("Try it").waitFor({ state: "detached" });
});

test("the theme and the text's size are kept, and preferences of format version 1 open", async () => {
  kerf = await Kerf.open(browser, server.bare);
  const looks = () =>
    kerf.page.evaluate(() => ["colorScheme", "fontSize"].map((it) => getComputedStyle(document.documentElement)[it]));
  await kerf.button("Light or dark").click();
  await kerf.button("Large text").click();
  await kerf.page.reload();
  await kerf.page.locator("html.dark").waitFor();
  assert.deepEqual(await looks(), ["dark", "21px"]);

  const golden = JSON.parse(readFileSync("app/tests/golden/storage.v1.json", "utf8"));
  await kerf.page.evaluate((golden) => {
    for (const [area, items] of Object.entries(golden)) {
      for (const [key, value] of Object.entries(items)) globalThis[area].setItem(key, JSON.stringify(value));
    }
  }, golden);
  await kerf.page.reload();
  assert.equal(await kerf.text(), "// open in this tab");
  assert.deepEqual(await looks(), ["light", "21px"]);
  await kerf.tab("Code");
  assert.deepEqual(await kerf.paneSubjects(), ["amdgpu", "amdgpu", "flow"]);
  assert.equal(await kerf.page.getByLabel("Compiler and options").nth(1).inputValue(), "hip:gfx1100,O0");
  assert.equal(await kerf.page.getByLabel("Diff").nth(1).inputValue(), "0");
  await kerf.example("Your earlier work: 1 line");
  assert.equal(await kerf.text(), "// on the shelf");
});

test("the files work under any path, and with no server after one visit", async () => {
  const types = { ".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml" };
  const host = createServer((request, response) => {
    const [, name] = request.url.match(/^\/some\/folder\/([^?]*)/) ?? [];
    const path = join("dist", name || "index.html");
    if (name === undefined || !existsSync(path)) return response.writeHead(404).end();
    response.writeHead(200, {
      "Content-Type": types[extname(path)] ?? "application/wasm",
      "Cache-Control": "no-store",
    });
    response.end(readFileSync(path));
  }).listen(0, "127.0.0.1");
  try {
    await once(host, "listening");
    kerf = await Kerf.open(browser, `http://127.0.0.1:${host.address().port}/some/folder/`, {
      serviceWorkers: "allow",
    });
    await kerf.page.evaluate(() => navigator.serviceWorker.ready);
  } finally {
    host.close();
    host.closeAllConnections();
  }
  await kerf.page.reload();
  assert.deepEqual((await kerf.run()).statuses, { ref: "ran", webgpu: "ran" });
  await kerf.tab("Code");
  await kerf.page.getByText("OpCapability").first().waitFor();
});
