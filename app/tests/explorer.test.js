// The panes beside the source.

import assert from "node:assert/strict";
import { after, afterEach, before, test } from "node:test";
import { caseText, Kerf, launch, serve } from "./support.js";

const KERNEL = `// kerf: buffer out u32 = 1 2 3 4
@group(0) @binding(0) var<storage, read_write> out: array<u32>;
@compute @workgroup_size(4)
fn main(@builtin(local_invocation_index) lane: u32) {
  var sum = out[lane];
  for (var round = 0u; round < lane; round++) {
    sum = sum ^ (round + 40961u);
  }
  out[lane] = countOneBits(sum);
}`;
let server, browser, kerf;

before(async () => {
  [server, browser] = await Promise.all([serve(), launch({ webgpu: false })]);
});
afterEach(() => kerf.close());
after(() => Promise.all([browser.close(), server.stop()]));

async function open(address = server.bare) {
  kerf = await Kerf.open(browser, address, { viewport: { width: 1360, height: 3000 } });
  await kerf.paste(KERNEL);
  await kerf.tab("Code");
}

/** Points at the one line, and waits for the other to light up. */
async function assertFollow(from, to) {
  await kerf.page.locator("h1").hover();
  await kerf.page.locator(".pointed").first().waitFor({ state: "detached" });
  await from.hover({ position: { x: 20, y: 8 } });
  await to.and(kerf.page.locator(".pointed")).first().waitFor();
}

async function assertLinked(pane, instruction) {
  const source = kerf.line("countOneBits");
  const code = pane.locator(".cm-line.origin", { hasText: instruction }).last();
  await code.waitFor();
  const colour = (line) => line.evaluate((element) => getComputedStyle(element).getPropertyValue("--hue"));
  assert.equal(await colour(code), await colour(source));
  assert.notEqual(await colour(code), await colour(kerf.line("sum ^")));
  await assertFollow(source, code);
  await assertFollow(code, source);
  assert.equal(await kerf.page.locator(".editor .pointed").count(), 1);
}

test("every pane of the browser follows an edit", async () => {
  await open();
  let number = 40961;
  for (const subject of ["ir", "spirv", "wgsl", "msl", "hlsl", "glsl", "cuda", "hip", "opencl"]) {
    const pane = await kerf.showPane(0, subject);
    await pane.getByText(`${number}`).first().waitFor();
    await kerf.paste(KERNEL.replace("40961", `${++number}`));
    await pane.getByText(`${number}`).first().waitFor();
  }
});

test("source lines and their code share a colour, and follow each other both ways", async () => {
  await open();
  for (const [subject, instruction] of [
    ["ir", /count_?OneBits/i],
    ["spirv", /OpBitCount/],
    ["cuda", /count|popc/i],
    ["hip", /count|popc/i],
    ["opencl", /count/i],
  ]) {
    const pane = await kerf.showPane(0, subject);
    await assertLinked(pane, instruction);
  }
});

test("a pane scrolls to the code of the line that is pointed at, also by the cursor", async () => {
  await open();
  await kerf.page.setViewportSize({ width: 1360, height: 500 });
  const pane = await kerf.showPane(0, "spirv");
  await pane.getByText("OpCapability").first().waitFor();
  await kerf.page.getByLabel("Kernel source").press("Control+End");
  await kerf.page.keyboard.press("ArrowUp");
  const code = pane.locator(".pointed", { hasText: "OpBitCount" });
  await code.waitFor();
  assert.ok((await code.boundingBox()).y < 500);
});

test("a broken text keeps the last code and says why, and a writer's panic spares the other panes", async () => {
  await open();
  const [spirv, msl] = [await kerf.showPane(0, "spirv"), await kerf.showPane(1, "msl")];
  await spirv.getByText("OpBitCount").waitFor();
  await kerf.paste(KERNEL.replace("countOneBits", "countOneB"));
  assert.match(await spirv.locator(".trouble").innerText(), /line 9/);
  assert.equal(await spirv.getByText("OpBitCount").count(), 1);

  await kerf.example("naga's crash: a pointer argument");
  await spirv.locator(".trouble", { hasText: "panicked" }).waitFor();
  await msl.getByText("Score").first().waitFor();
});

test("two panes are compared, and the panes survive a reload", async () => {
  await open();
  await kerf.showPane(0, "cuda");
  const hip = await kerf.showPane(1, "hip");
  await hip.getByLabel("Diff").selectOption({ label: "Diff with 1: CUDA" });
  await hip.locator(".status", { hasText: /\d+ added, \d+ removed/ }).waitFor();
  assert.equal(await hip.locator(".cm-line:has(.added, .removed)", { hasText: "40961" }).count(), 0);

  await kerf.page.reload();
  await kerf.tab("Code");
  await hip.locator(".added").first().waitFor();
  await kerf.showPane(0, "hip");
  await hip.getByText("No difference").waitFor();
});

test("the control-flow graph has the loop, and its blocks follow the source", async () => {
  await open();
  const pane = await kerf.showPane(0, "flow");
  await pane.locator(".edge.back").waitFor({ state: "attached" });
  await kerf.line("countOneBits").hover();
  const block = pane.locator(".block.pointed");
  await block.waitFor();
  await block.hover();
  await kerf.line("countOneBits").and(kerf.page.locator(".pointed")).waitFor();
});

test("a SPIR-V case is shown in the other languages", async () => {
  await open();
  await kerf.example("GLSL: a prefix sum");
  await (await kerf.showPane(0, "spirv")).locator(".origin", { hasText: "OpControlBarrier" }).first().waitFor();
  await (await kerf.showPane(0, "msl")).getByText("threadgroup_barrier").first().waitFor();
});

test("assembly says that it needs a runner", async () => {
  await open();
  assert.match(await (await kerf.showPane(0, "ptx")).locator(".trouble").innerText(), /needs a runner/);
});

test("a runner gives PTX, SASS, AMDGPU and Intel assembly, with their lines and registers", async (t) => {
  await open(server.address);
  const details = await kerf.details();
  const missing = ["cuda:sm_80", "hip:gfx942", "ocloc:dg2"].find((target) => !details[target]);
  if (missing) return t.skip(`it needs ${missing}`);
  if (!details["hip:gfx942"].includes("hiprtc")) return t.skip("it needs hiprtc");
  await assertLinked(await kerf.showPane(0, "ptx"), /popc/);
  await (await kerf.showPane(0, "sass")).getByText("POPC").first().waitFor();
  await (await kerf.showPane(0, "intel")).getByText("cbit").first().waitFor();
  const optimised = await kerf.showPane(0, "amdgpu");
  await assertLinked(optimised, /v_bcnt/);
  assert.match(await optimised.locator(".status").innerText(), /\d+ registers, 0 B scratch/);

  const plain = await kerf.showPane(1, "amdgpu", "hip:gfx942,O0");
  await plain.locator(".status", { hasText: /[1-9]\d* B scratch/ }).waitFor();
  assert.equal(await plain.locator(".cm-line").first().innerText(), "main_kernel:");
  await plain.getByLabel("Diff").selectOption({ index: 1 });
  // Only unoptimised code spills its scalar registers.
  await plain.locator(".cm-line:has(.added)", { hasText: "v_writelane" }).first().waitFor();

  await kerf.load(caseText("vendor/half_to_u64.cu"), "case.cu");
  await (await kerf.showPane(0, "ptx")).locator(".origin", { hasText: "cvt." }).first().waitFor();
});
