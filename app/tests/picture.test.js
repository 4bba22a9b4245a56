// Results as a picture, the trace of an element, and the form for inputs.

import assert from "node:assert/strict";
import { after, afterEach, before, beforeEach, test } from "node:test";
import { caseText, Kerf, kernel, launch, serve } from "./support.js";

let server, browser, kerf;

before(async () => {
  [server, browser] = await Promise.all([serve(), launch({ webgpu: true })]);
});
beforeEach(async () => {
  kerf = await Kerf.open(browser, server.bare);
});
afterEach(() => kerf.close());
after(() => Promise.all([browser.close(), server.stop()]));

const tracedLines = async () => (await kerf.page.locator(".editor .traced").allInnerTexts()).map((it) => it.trim());
const signs = (tiles) => tiles.evaluateAll((all) => all.map((tile) => getComputedStyle(tile, "::before").content));

test("a wrong element shows the lines that computed it, and their values in its invocation", async () => {
  const text = `// é 🙂
// kerf: dispatch 2
// kerf: buffer out u32 = iota(8)
// kerf: expect out u32 = 0 4 8 12 16 20 25 28
@group(0) @binding(0) var<storage, read_write> out: array<u32>;
@compute @workgroup_size(4) fn main(@builtin(global_invocation_id) id: vec3u) {
  var doubled = out[id.x];
  let unused = doubled + 5u;
  for (var round = 0; round < 2; round++) {
    doubled = doubled << 1u;
  }
  out[id.x] = doubled;
}`;
  assert.equal((await kerf.run(text, ["ref"])).verdict, "mismatch");
  await kerf.page.locator(".heat .tile.wrong").click();
  await kerf.page.getByText("out[6] was written by invocation 2 of workgroup 1").waitFor();
  const lines = await tracedLines();
  for (const line of ["var doubled = out[id.x];", "doubled = doubled << 1u;", "out[id.x] = doubled;"]) {
    assert.ok(lines.includes(line), lines);
  }
  assert.ok(!lines.some((line) => line.includes("unused")), lines);

  await kerf.hoverText("doubled << 1u", "<<");
  assert.equal(await kerf.page.locator(".seen code").innerText(), "doubled << 1u");
  assert.deepEqual(await kerf.page.locator(".seen li").allInnerTexts(), ["12", "24"]);

  await kerf.tab("Code");
  await kerf.page.locator(".pane .traced", { hasText: "OpShiftLeftLogical" }).waitFor({ state: "attached" });
  await kerf.page.getByLabel("Kernel source").press("Space");
  await kerf.page.locator(".trace").waitFor({ state: "detached" });
  assert.deepEqual(await tracedLines(), []);
});

test("the keyboard reaches a row's trace and an expression's values", async () => {
  await kerf.run(kernel("", "out[0] = out[1] * 21u;"), ["ref"]);
  await kerf.page.getByRole("button", { name: "out[0]" }).press("Enter");
  await kerf.page.getByText("was written by").waitFor();
  await kerf.page.getByLabel("Kernel source").press("Control+End");
  for (const _ of "* 21u; }") await kerf.page.keyboard.press("ArrowLeft");
  assert.deepEqual(await kerf.page.locator(".seen li").allInnerTexts(), ["42"]);

  await kerf.page.getByRole("button", { name: "out[3]" }).press("Enter");
  await kerf.page.getByText("no invocation wrote out[3]").waitFor();
});

test("wrong, bounded and open values each have their own sign", async () => {
  const text = `// kerf: buffer out f32 = 1 2 3 4
// kerf: expect out f32 = 9
@group(0) @binding(0) var<storage, read_write> out: array<f32>;
@compute @workgroup_size(1) fn main() { out[0] += 1.0; out[1] = sin(out[1]); out[2] = sqrt(-out[2]); }`;
  await kerf.run(text, ["ref"]);
  await kerf.page.locator(".heat .tile.wrong").waitFor();
  assert.deepEqual(
    await signs(kerf.page.locator(".heat .tile")),
    [..."✗    ≈? "].map((it) => (it === " " ? "none" : `"${it}"`)),
  );
});

test("a million elements scroll to their end, and a tile leads to the one that is wrong", async () => {
  const text = `// kerf: dispatch 4096
// kerf: buffer out u32 = 0*1048576
// kerf: expect out u32 = 7*700001 8 7*348574
@group(0) @binding(0) var<storage, read_write> out: array<u32>;
@compute @workgroup_size(256) fn main(@builtin(global_invocation_id) id: vec3u) { out[id.x] = 7u; }`;
  assert.equal((await kerf.run(text, ["ref"])).verdict, "mismatch");
  await kerf.page.getByLabel("Only the 1 that differs").uncheck();
  await kerf.page.getByRole("button", { name: "out[0]" }).waitFor();
  await kerf.page.locator(".scroll").hover();
  await kerf.page.mouse.wheel(0, 1e8);
  await kerf.page.getByRole("button", { name: "out[1048575]" }).waitFor();
  assert.ok((await kerf.page.locator("tbody tr").count()) < 10);

  await kerf.page.locator(".overview .tile.wrong").click();
  await kerf.page.getByText("out[700001] was written by invocation 97 of workgroup 2734").waitFor();
  assert.equal(await kerf.page.locator("tbody tr.picked .wrong .value").innerText(), "8");
});

test("textures are drawn, and a click on a texel traces it", async () => {
  const text = `// kerf: texture out rgba8unorm 2 2 = 0*16
// kerf: expect out u8 = 255 0 0 255  0 0 0 255  255 0 0 255  255 0 0 255
@group(0) @binding(0) var out: texture_storage_2d<rgba8unorm, write>;
@compute @workgroup_size(2, 2) fn main(@builtin(local_invocation_id) id: vec3u) {
  textureStore(out, id.xy, vec4(1, 0, 0, 1.0));
}`;
  await kerf.run(text, ["ref"]);
  const canvas = kerf.page.getByRole("img", { name: "out: ref" });
  const pixel = await canvas.evaluate((it) => [...it.getContext("2d").getImageData(1, 1, 1, 1).data]);
  assert.deepEqual(pixel, [255, 0, 0, 255]);
  assert.match(await kerf.page.locator(".textures li", { hasText: "expect" }).innerText(), /✗ 1 texel/);
  await canvas.click({ position: { x: 20, y: 150 } });
  await kerf.page.getByText("out[1][0].x was written by invocation 2").waitFor();
});

test("a race quotes its two lines", async () => {
  await kerf.run(caseText("verdicts/undefined.across_workgroups.wgsl"), ["ref"]);
  assert.match(await kerf.page.locator(".quote").innerText(), /input\[id\.x\] \+ 1u;\n.*output\[7u - id\.x\];/);
});

test("the form and the directives stay in step, both ways", async () => {
  const bare = kernel("", "out[0] = 7u;").replace(/\/\/.*\n/, "");
  await kerf.paste(bare);
  await kerf.button("Inputs").click();
  const values = kerf.page.getByRole("textbox", { name: "buffer out u32" });
  await kerf.page.getByText("default").first().waitFor();
  await values.clear();
  await values.pressSequentially("5 6  iota(");
  await values.and(kerf.page.locator("[aria-invalid=true]")).waitFor();
  await values.fill("5 6 9");
  assert.match(await kerf.text(), /^\/\/ kerf: buffer out u32 = 5 6 9$/m);

  await kerf.page.getByLabel("Add a directive").fill("expect out u32 = 7 6 9");
  await kerf.page.keyboard.press("Enter");
  assert.equal((await kerf.run(null, ["ref"])).verdict, "agree");
  await kerf.button("Remove expect out u32").click();
  assert.doesNotMatch(await kerf.text(), /expect/);

  await kerf.paste(kernel("// kerf: dispatch 3", ""));
  assert.equal(await values.inputValue(), "1 2 3 4");
  assert.equal(await kerf.page.getByRole("textbox", { name: "dispatch" }).inputValue(), "3");
});

test("the case downloads under the extension of its language", async () => {
  await kerf.example("GLSL: a prefix sum");
  const { name, text } = await kerf.download(kerf.button("Download"));
  assert.deepEqual([name, text], ["case.comp", await kerf.text()]);
});
