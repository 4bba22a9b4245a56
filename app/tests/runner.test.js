// The page with a runner and with WebGPU.

import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { after, before, test } from "node:test";
import { caseText, compileGlsl, Kerf, kernel, launch, serve } from "./support.js";

const ALL = ["ref", "webgpu", "vulkan:lavapipe", "vulkan:swiftshader"];
let server, browser, kerf, details;

before(async () => {
  [server, browser] = await Promise.all([serve(), launch({ webgpu: true })]);
  kerf = await Kerf.open(browser, server.address);
  details = await kerf.details();
});

after(() => Promise.all([browser.close(), server.stop()]));

/** Whether the test must be skipped, since a live bug is known only in that version. */
function lacks(t, target, version = "") {
  const detail = details[target];
  const isMissing = !detail?.includes(version);
  if (isMissing) t.skip(`it needs ${version || target}, and here is ${detail || "none"}`);
  return isMissing;
}

const lacksAny = (t) => ALL.some((target) => lacks(t, target));

test("the printed address opens the page connected, and the token leaves the address bar", async () => {
  assert.equal(kerf.page.url(), server.bare);
  await kerf.page.reload();
  await kerf.page.getByText("Connected to a runner").waitFor();
  assert.equal((await kerf.run()).verdict, "agree");
  await kerf.page.locator("tbody tr").first().waitFor();
  await kerf.screenshot("agree");
});

test("lavapipe is named for its loop cap, with the values side by side", async (t) => {
  if (lacks(t, "vulkan:lavapipe", "lavapipe 22.3")) return;
  const result = await kerf.run(caseText("live-bugs/llvmpipe_loop_cap.wgsl"), ["ref", "webgpu", "vulkan:lavapipe"]);
  assert.deepEqual(result.statuses, { ref: "ran", "vulkan:lavapipe": "ran", webgpu: "ran" });
  assert.equal(result.verdict, "mismatch");
  assert.match(result.suspect, /lavapipe 22\.3/);
  assert.doesNotMatch(result.suspect, /Chromium/);
  const row = kerf.page.locator("tbody tr", { hasText: "output[0]" });
  assert.equal(await row.locator(".wrong .hex").innerText(), "0x0000ffff");
  assert.deepEqual(await row.locator(".value").allInnerTexts(), ["70000", "70000", "65535", "70000"]);
  await kerf.screenshot("mismatch");
});

test("a FuzzX reproducer runs on lli and the emulator through the runner, and shows its instructions", async (t) => {
  if (lacks(t, "hip:gfx942,emu")) return;
  await kerf.load(caseText("vendor/run_inputs.ll"), "reduced.ll");
  const result = await kerf.run();
  if (!/lli 22\.1\./.test(result.text) || !/clang 22\.1\./.test(result.text)) return t.skip("it needs LLVM 22.1");
  assert.deepEqual(result.statuses, { ref: "ran", "hip:gfx950,O0,emu": "ran", "hip:gfx950,O2,emu": "ran" });
  assert.match(result.suspect, /^clang 22\.1\.\d+ at O0$/);
  assert.equal(await kerf.page.locator(".targets .badge", { hasText: "emulated" }).count(), 2);
  const lineage = kerf.page.locator('[data-target="hip:gfx950,O0,emu"] .lineage');
  assert.match(await lineage.innerText(), /out\[1\].*0xe17d05a6 +v_bitop3_b32/s);
  await lineage.scrollIntoViewIfNeeded();
  await kerf.screenshot("emulated");
});

test("the browser is named for a variable that it does not zero", async (t) => {
  if (lacks(t, "webgpu", "Chromium 156")) return;
  const result = await kerf.run(caseText("live-bugs/loop_var_rezero.wgsl"), ["ref", "webgpu", "vulkan:lavapipe"]);
  assert.equal(result.verdict, "mismatch");
  assert.match(result.suspect, /^Chromium 156/);
});

test("a mismatch between the browser and OpenCL is shown with the vendors' logs", async (t) => {
  for (const target of ["opencl:pocl", "cuda:sm_80", "ocloc:dg2"]) if (lacks(t, target)) return;
  if (lacks(t, "hip:gfx942", "hiprtc")) return;
  if (lacks(t, "webgpu", "Chromium 156")) return;
  await kerf.load(caseText("live-bugs/loop_var_rezero.wgsl"));
  await kerf.choose(["webgpu", "opencl:pocl", "cuda:sm_80", "ocloc:dg2"]);
  await kerf.page.getByLabel("Add a target").fill("hip:gfx1100,O0");
  await kerf.page.keyboard.press("Enter");
  const result = await kerf.run();
  assert.equal(result.verdict, "mismatch");
  assert.match(result.suspect, /^Chromium 156/);
  for (const [target, status, log] of [
    ["opencl:pocl", "ran", /\$ PoCL .* -cl-std=/],
    ["cuda:sm_80", "compiled", /ptxas info.*Used \d+ registers/s],
    ["hip:gfx1100,O0", "compiled", /\$ hiprtc .* --offload-arch=gfx1100 .*-O0/],
    ["ocloc:dg2", "compiled", /\$ ocloc .* -device dg2/],
  ]) {
    assert.equal(result.statuses[target], status);
    const row = kerf.page.locator(`[data-target="${target}"]`);
    await row.locator("summary").click();
    assert.match(await row.locator("details pre").innerText(), log);
  }
  await kerf.screenshot("vendors");
});

test("a CUDA file is opened in its own language and compiled by the runner", async (t) => {
  if (lacks(t, "cuda:sm_80", "NVRTC 12.9")) return;
  await kerf.load(caseText("vendor/half_to_u64.cu"), "case.cu");
  assert.equal(await kerf.page.getByLabel("Language").inputValue(), "cu");
  const result = await kerf.run();
  assert.deepEqual([result.verdict, result.statuses], ["compiled", { "cuda:sm_80": "compiled" }]);
  assert.equal(await kerf.page.locator(".problems li").count(), 0);
});

test("the runner's drivers get a dropped module's own bytes", async (t) => {
  if (lacksAny(t)) return;
  const binary = compileGlsl("public/examples/prefix_sum.comp");
  const own = await Kerf.open(browser, server.address);
  // The socket is a worker's, whose frames the browser's tools do not report.
  const inWorkers = (work) => Promise.all(own.page.workers().map((worker) => worker.evaluate(work)));
  await inWorkers(() => {
    const { send } = WebSocket.prototype;
    globalThis.sent = [];
    WebSocket.prototype.send = function (frame) {
      globalThis.sent.push(new Response(frame).arrayBuffer().then((bytes) => Array.from(new Uint8Array(bytes))));
      send.call(this, frame);
    };
  });
  await own.drop(binary, "sum.spv");
  const result = await own.run(null, ["ref", "vulkan:lavapipe"]);
  const frames = (await inWorkers(() => Promise.all(globalThis.sent ?? []))).flat().map((frame) => Buffer.from(frame));
  await own.close();
  assert.deepEqual([result.verdict, result.statuses], ["agree", { ref: "ran", "vulkan:lavapipe": "ran" }]);
  assert.match(result.text, /spirv › lavapipe/);
  assert.ok(frames.some((frame) => frame.includes(binary)));
});

for (const file of readdirSync("cases/semantics")) {
  test(`${file} agrees on all four targets`, async (t) => {
    if (lacksAny(t)) return;
    const result = await kerf.run(caseText(`semantics/${file}`), ALL);
    assert.equal(result.verdict, "agree", result.text);
    assert.deepEqual(result.statuses, Object.fromEntries(ALL.map((target) => [target, "ran"])));
  });
}

test("a pasted kernel with no directives is compared, and its values can be scrolled through", async (t) => {
  if (lacksAny(t)) return;
  await kerf.paste(caseText("bare/beside_graphics.wgsl"));
  await kerf.page.keyboard.press("Control+Enter");
  await kerf.page.getByText("match in 2048 bytes").waitFor();
  const left = kerf.page.getByRole("region", { name: "left" });
  await left.locator("tbody tr").first().hover();
  await kerf.page.mouse.wheel(0, 64 * 40);
  await left.getByText("left[64]").waitFor();
});

test("a panic in naga is a crash, in the editor and on the runner, and the next run works", async (t) => {
  if (lacksAny(t)) return;
  const result = await kerf.run(caseText("live-bugs/const_select_zero.wgsl"), ALL);
  assert.deepEqual([result.verdict, result.suspect], ["crash", "naga 31"]);
  await kerf.page.locator(".problems", { hasText: "crash: panicked at" }).waitFor();
  await kerf.screenshot("crash");
  assert.equal((await kerf.run(kernel("", "out[0] = 7u;"), ALL)).verdict, "agree");
});

test("what the browser's device lacks is unsupported, and a rule that only it enforces is not held against it", async (t) => {
  if (lacks(t, "webgpu", "swiftshader")) return;
  for (const [text, status] of [
    [kernel("enable f16;", "out[0] = u32(f16(out[1]));"), "unsupported"],
    [kernel("", "out[0] = 7u;").replace("size(1)", "size(32, 32, 2)"), "unsupported"],
    [kernel("var<workgroup> big: array<u32, 30000>;", "out[0] = big[out[1]];"), "unsupported"],
    [kernel("var<immediate> pushed: u32;", "out[0] = pushed;"), "unsupported"],
    [kernel("", "if out[1] == 2u { workgroupBarrier(); } out[0] = 7u;"), "compile-error"],
  ]) {
    const result = await kerf.run(text, ["ref", "webgpu"]);
    assert.deepEqual([result.verdict, result.statuses.webgpu], ["inconclusive", status], result.text);
  }
});

test("a wrong token and a lost runner are both said, and the rest still works", async () => {
  const stranger = await Kerf.open(browser, `${server.bare}#token=00`);
  await stranger.page.getByText("the token is wrong").waitFor();
  await stranger.close();

  const own = await serve();
  const orphan = await Kerf.open(browser, own.address);
  await orphan.run();
  await own.stop();
  const result = await orphan.run();
  assert.equal(result.verdict, "agree");
  assert.match(result.text, /No runner: the runner does not answer/);
  await orphan.close();
});

// Last, since the browser's GPU process keeps running this kernel until it closes.
test("an endless kernel times out or is stopped, and the next run works", async (t) => {
  if (lacksAny(t)) return;
  const endless = "while out[1] != 0u { out[0] = out[0] * 3u + 1u; }";
  const result = await kerf.run(kernel("// kerf: timeout 2", endless), ["ref", "webgpu"]);
  assert.deepEqual([result.verdict, result.statuses], ["inconclusive", { ref: "timeout", webgpu: "timeout" }]);

  await kerf.load(kernel("// kerf: timeout 100", endless));
  await kerf.choose(["ref", "vulkan:swiftshader"]);
  await kerf.start();
  await kerf.page.getByRole("button", { name: "Stop" }).click();
  await kerf.page.getByText("Stopped.").waitFor();
  // SwiftShader now and then queues the next kernel behind the endless one, which is no finding.
  const { verdict, statuses, suspect, text } = await kerf.run(kernel("// kerf: timeout 10", "out[0] = 7u;"), ALL);
  const held = /an earlier kernel has not ended/;
  const expected = Object.fromEntries(ALL.map((target) => [target, "ran"]));
  const [outcome, webgpu] = held.test(text) ? ["inconclusive", "unavailable"] : ["agree", "ran"];
  assert.deepEqual([verdict, statuses, suspect], [outcome, { ...expected, webgpu }, undefined]);

  const second = await kerf.run(kernel("// kerf: timeout 2", endless), ["ref", "webgpu"]);
  assert.equal(second.statuses.webgpu, "unavailable");
  assert.match(second.text, held);
});
