// The editor, and the page with neither a runner nor WebGPU.

import assert from "node:assert/strict";
import { after, afterEach, before, beforeEach, test } from "node:test";
import { caseText, Kerf, kernel, launch, serve } from "./support.js";

let server, browser, kerf;

before(async () => {
  [server, browser] = await Promise.all([serve(), launch({ webgpu: false })]);
});
beforeEach(async () => {
  kerf = await Kerf.open(browser, server.bare, { colorScheme: "dark" });
});
afterEach(() => kerf.close());
after(() => Promise.all([browser.close(), server.stop()]));

test("it works with what is left, and says what is missing", async () => {
  const result = await kerf.run(caseText("semantics/eval_order.wgsl"));
  assert.deepEqual([result.verdict, result.statuses], ["agree", { ref: "ran" }]);
  assert.match(result.text, /No runner: start kerf serve/);
  assert.match(result.text, /No WebGPU/);

  const named = await kerf.run(caseText("live-bugs/llvmpipe_loop_cap.wgsl"));
  assert.equal(named.verdict, "inconclusive");
  assert.deepEqual(named.statuses, { ref: "ran", "vulkan:lavapipe": "unavailable", "vulkan:naga": "compiled" });
  await kerf.screenshot("alone");
});

test("naga's diagnostics appear in place as you type, and go when the fault does", async () => {
  await kerf.paste(kernel("// é 🙂", "out[0] = nowhere;"));
  assert.equal(await kerf.page.locator(".cm-lintRange-error").innerText(), "nowhere");
  assert.match(await kerf.page.locator(".problems").innerText(), /line 4\s+no definition in scope.*naga 31/s);
  await kerf.screenshot("diagnostic");
  await kerf.page.keyboard.type(" const nowhere = 1u;");
  await kerf.page.locator(".problems li").waitFor({ state: "detached" });
});

test("diagnostics come back after naga has panicked", async () => {
  await kerf.load(caseText("live-bugs/const_select_zero.wgsl"));
  await kerf.page.locator(".problems", { hasText: "panicked" }).waitFor();
  await kerf.paste(kernel("", "out[0] = nowhere;"));
  await kerf.page.locator(".problems", { hasText: "no definition in scope" }).waitFor();
});

test("a malformed case gets its line and cause, and its text stays text", async () => {
  const result = await kerf.run(kernel("\n// kerf: <img/src=x>", ""));
  assert.equal(result.verdict, "error");
  assert.match(result.text, /line 2\s+there is no directive <img\/src=x>/);
  assert.equal(await kerf.page.locator("main img").count(), 0);
});

test("both lines of a race are marked, until the text changes", async () => {
  assert.equal((await kerf.run(caseText("verdicts/undefined.across_workgroups.wgsl"))).verdict, "undefined");
  const marked = kerf.page.locator(".faulty-line");
  assert.deepEqual(
    (await marked.allInnerTexts()).map((line) => line.trim()),
    ["output[id.x] = input[id.x] + 1u;", "output[8u + id.x] = output[7u - id.x];"],
  );
  await kerf.page.getByLabel("Kernel source").press("Space");
  assert.equal(await marked.count(), 0);
});

test("a file with a BOM and CRLF reads like the clean one", async () => {
  const result = await kerf.run(`\ufeff${caseText("semantics/eval_order.wgsl").replaceAll("\n", "\r\n")}`);
  assert.equal(result.verdict, "agree");
});

test("input past a limit is refused, and nesting within it runs", async () => {
  const nested = (depth) =>
    kernel("// kerf: expect out u32 = 7", `out[0] = ${"(".repeat(depth)}7u${")".repeat(depth)};`);
  assert.match((await kerf.run(nested(5000))).text, /limit/);
  assert.match((await kerf.run(kernel("// kerf: buffer out u32 = 0*999999999", ""))).text, /over kerf's limit/);
  assert.equal((await kerf.run(nested(240))).verdict, "agree");
});

test("every example loads and runs", async () => {
  const examples = kerf.page.getByLabel("Examples");
  const count = await examples.locator("option:not([hidden])").count();
  assert.ok(count >= 5);
  for (let index = 0; index < count; index++) {
    await examples.selectOption(`${index}`);
    assert.equal((await kerf.run()).statuses.ref, "ran");
  }
});

test("an edit survives a reload and a look at an example", async () => {
  await kerf.paste("// my own work");
  await kerf.page.getByLabel("Examples").selectOption("1");
  await kerf.page.getByLabel("Examples").selectOption({ label: "Your last edit" });
  await kerf.page.getByText("my own work").waitFor();
  await kerf.page.reload();
  assert.equal(await kerf.page.getByLabel("Kernel source").innerText(), "// my own work");
});

test("work saved in format version 1 opens", async () => {
  await kerf.page.evaluate(() => localStorage.setItem("kerf.work.v1", '{"text":"// from version 1"}'));
  await kerf.page.reload();
  assert.equal(await kerf.page.getByLabel("Kernel source").innerText(), "// from version 1");
});

test("to undo an example brings back the text with its language", async () => {
  const own = kernel("// kerf: expect out u32 = 7", "out[0] = 7u;");
  await kerf.paste(own);
  await kerf.example("GLSL: a prefix sum");
  await kerf.page.getByLabel("Kernel source").press("Control+z");
  assert.deepEqual([await kerf.text(), (await kerf.run()).verdict], [own, "agree"]);
});

test("two tabs keep their own texts, and do not crowd older work off the shelf", async () => {
  await kerf.paste("// precious");
  await kerf.example("GLSL: a prefix sum");
  await kerf.paste("// first tab");
  const other = Object.assign(new Kerf(), { page: await kerf.page.context().newPage() });
  await other.page.goto(server.bare);
  await other.example("To reduce: a ray marcher that crashes naga");
  await other.button("Reduce").click();
  await other.page.locator(".reduction[data-state=done]").waitFor();
  await kerf.page.reload();
  assert.equal(await kerf.text(), "// first tab");

  for (let round = 0; round < 11; round++) {
    for (const [name, tab] of Object.entries({ kerf, other })) await tab.paste(`// ${name} ${round}`);
  }
  const shelf = await kerf.page.evaluate(() => JSON.parse(localStorage.getItem("kerf.shelf.v1")));
  assert.equal(shelf.at(-1).text, "// precious");
});

test("work that fills most of the browser's room moves to the shelf", async () => {
  const big = { text: `// ${"x".repeat(3 << 20)}` };
  await kerf.page.evaluate((big) => localStorage.setItem("kerf.work.v1", JSON.stringify(big)), big);
  await kerf.paste("// small");
  const kept = (key) => kerf.page.evaluate((key) => localStorage.getItem(key).length, key);
  assert.ok((await kept("kerf.work.v1")) < 100 && (await kept("kerf.shelf.v1")) > big.text.length);
});
