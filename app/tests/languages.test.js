// SPIR-V, GLSL, scripts and textures, in a page that has WebGPU and no runner.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { after, before, test } from "node:test";
import { caseText, compileGlsl, Kerf, launch, serve } from "./support.js";

const BOTH_RAN = { ref: "ran", webgpu: "ran" };
const example = (name) => readFileSync(`public/examples/${name}`, "utf8");
let server, browser, kerf;

before(async () => {
  [server, browser] = await Promise.all([serve(), launch({ webgpu: true })]);
  kerf = await Kerf.open(browser, server.bare);
});
after(() => Promise.all([browser.close(), server.stop()]));

async function runDropped(contents, name) {
  await kerf.drop(contents, name);
  return kerf.run();
}

function assertAgrees(result) {
  assert.deepEqual([result.verdict, result.statuses], ["agree", BOTH_RAN], result.text);
}

test("a dropped .spv is shown as text, and runs on ref and webgpu and is compared", async () => {
  const result = await runDropped(compileGlsl("public/examples/prefix_sum.comp"), "prefix_sum.spv");
  assertAgrees(result);
  assert.match(result.text, /No runner/);
  assert.match(result.text, /match in [1-9]\d* bytes/);
  assert.match(result.text, /spirv › naga 31 › wgsl › Chromium/);
  assert.equal(await kerf.page.getByLabel("Language").inputValue(), "spvasm");
  assert.match(await kerf.page.getByLabel("Kernel source").innerText(), /OpEntryPoint GLCompute/);

  await kerf.page.getByLabel("Kernel source").click();
  await kerf.page.keyboard.press("Control+Home");
  await kerf.page.keyboard.insertText("; kerf: buffer 0:0 u32 = 5*8\n");
  assertAgrees(await kerf.run());
  const lastRow = kerf.page.locator("tbody tr", { hasText: "[7]" });
  await lastRow.waitFor();
  assert.deepEqual(await lastRow.locator(".value").allInnerTexts(), ["40", "40"]);
  await kerf.screenshot("spirv");
});

test("a .spv that is cut short says where, and the text stays", async () => {
  await kerf.load("// mine");
  await kerf.dropOnly(compileGlsl("public/examples/prefix_sum.comp").subarray(0, 28 + 8), "cut.spv");
  assert.match(await kerf.page.getByRole("alert").innerText(), /cut\.spv: .*instruction 2 .*cut short/);
  assert.equal(await kerf.page.getByLabel("Kernel source").innerText(), "// mine");
});

test("SPIR-V that naga cannot read still runs on ref", async () => {
  const result = await runDropped(caseText("vulkan-only/wide_product.spvasm"), "product.spvasm");
  assert.deepEqual([result.verdict, result.statuses], ["agree", { ref: "ran", webgpu: "unsupported" }], result.text);
  assert.match(result.text, /naga 31 cannot read the module/);
});

test("GLSL is compiled by naga, and a race in it gets its GLSL lines", async () => {
  const result = await runDropped(example("prefix_sum.comp"), "sum.comp");
  assertAgrees(result);
  assert.match(result.text, /glsl › naga 31 › spirv › ref/);

  const racy = await runDropped(example("prefix_sum.comp").replace("barrier();", ""), "racy.comp");
  assert.equal(racy.verdict, "undefined", racy.text);
  assert.match(racy.text, /line 1[57]/);
  await kerf.screenshot("glsl-race");
});

test("a fault in GLSL is underlined", async () => {
  await kerf.drop(example("prefix_sum.comp").replace("= sum;", "= nowhere;"), "faulty.comp");
  assert.equal(await kerf.page.locator(".cm-lintRange-error").innerText(), "partial[lane] = nowhere;");
  assert.equal((await kerf.run()).verdict, "error");
});

test("an Amber script runs its pipelines in order, and a wrong expectation is the suspect", async () => {
  assertAgrees(await runDropped(example("two_pipelines.amber"), "two.amber"));
  assert.equal(await kerf.page.getByLabel("Language").inputValue(), "amber");
  const wrong = await runDropped(example("two_pipelines.amber").replace("EQ 204", "EQ 205"), "wrong.amber");
  assert.equal(wrong.verdict, "mismatch");
  assert.match(wrong.suspect, /expect/);
  await kerf.page.locator("tbody tr").first().waitFor();
  await kerf.screenshot("amber");
});

test("a VkScript's push constants and buffers change between its dispatches", async () => {
  assertAgrees(await runDropped(caseText("pipelines/pushed_between_runs.vkscript"), "pushed.vkscript"));
});

test("specialization constants that naga's GLSL reader refuses work in glslang's binary", async () => {
  const path = "cases/pipelines/pushed_and_specialized.comp";
  const refused = await runDropped(readFileSync(path), "specialized.comp");
  assert.equal(refused.verdict, "error");
  assert.match(refused.text, /naga 31 reads only part of GLSL/);
  assertAgrees(await runDropped(compileGlsl(path), "specialized.spv"));
});

for (const file of readdirSync("cases/textures").filter((name) => name.endsWith(".wgsl"))) {
  test(`the textures of ${file} agree`, async () => {
    assertAgrees(await runDropped(caseText(`textures/${file}`), file));
  });
}

test("a texture is shown texel by texel", async () => {
  assertAgrees(await runDropped(example("edges.wgsl"), "edges.wgsl"));
  await kerf.page.getByRole("region", { name: "edges" }).locator("tbody tr").nth(63).waitFor();
});

test("subgroups are compared at the browser's own size", async (t) => {
  const text = `enable subgroups;
// kerf: buffer out u32 = iota(16)
@group(0) @binding(0) var<storage, read_write> out: array<u32>;
@compute @workgroup_size(16) fn main(@builtin(local_invocation_index) lane: u32) { out[lane] = subgroupAdd(out[lane]); }`;
  const result = await runDropped(text, "sums.wgsl");
  if (result.statuses.webgpu === "unsupported") return t.skip("this browser has no subgroups");
  assertAgrees(result);
});

test("a directive finds a block's members, though naga wraps the block", async () => {
  const text = caseText("glsl/blocks.comp").replace("layout(push_constant)", "layout(binding = 1)");
  assertAgrees(await runDropped(text.replace("std140) uniform", "std430) readonly buffer"), "blocks.comp"));
});
