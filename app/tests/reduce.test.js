// Reduction in the page, with and without a runner.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { after, afterEach, before, test } from "node:test";
import { caseText, KERF, Kerf, launch, serve } from "./support.js";

const MARCHER = readFileSync("public/examples/ray_marcher.wgsl", "utf8");
let server, browser, kerf;

before(async () => {
  [server, browser] = await Promise.all([serve(), launch({ webgpu: true })]);
});
afterEach(() => kerf.close());
after(() => Promise.all([browser.close(), server.stop()]));

const panel = (state) => kerf.page.locator(`.reduction[data-state=${state}]`);
const countTokens = (text) => text.replace(/(\/\/|^\s*;).*/gm, "").match(/\w+|\S/g).length;

/** Whether the test must be skipped, since a live bug is known only in that version. */
async function lacks(t, target, version) {
  const detail = (await kerf.details())[target];
  if (!detail?.includes(version)) t.skip(`it needs ${version}, and here is ${detail || "none"}`);
  return !detail?.includes(version);
}

/** Waits for the end of a reduction, and for the verdict on its result. */
async function ending(t) {
  const ended = kerf.page.locator(".reduction:not([data-state=working])");
  const [state, summary] = [await ended.getAttribute("data-state"), await ended.innerText()];
  t.diagnostic((await ended.locator(".sizes, .counts").allInnerTexts()).join("; "));
  return { state, summary, ...(await kerf.result()), reduced: await kerf.text() };
}

async function reduce(t) {
  await kerf.button("Reduce").click();
  return ending(t);
}

/** Clicks a button from inside the page at the first gain, so that the reduction cannot end before it. */
function clickAtFirstGain(name) {
  return kerf.page.evaluate((name) => {
    const observer = new MutationObserver(() => {
      const [first, last] = document.querySelector(".sizes")?.textContent.match(/[\d,]+/g) ?? [];
      if (first === last) return;
      observer.disconnect();
      [...document.querySelectorAll(".reduction button")].find((it) => it.textContent === name).click();
    });
    observer.observe(document.body, { childList: true, subtree: true, characterData: true });
  }, name);
}

test("a browser's bug is reduced with no runner, and the page keeps drawing", async (t) => {
  kerf = await Kerf.open(browser, server.bare);
  if (await lacks(t, "webgpu", "Chromium 156")) return;
  await kerf.load(caseText("haystacks/rezero.wgsl"));
  await kerf.button("Reduce").click();
  const seen = await kerf.page.evaluate(async () => {
    const [sizes, texts] = [new Set(), new Set()];
    while (document.querySelector(".reduction[data-state=working]")) {
      sizes.add(document.querySelector(".tokens")?.textContent);
      texts.add(document.querySelector(".cm-content").textContent);
      await new Promise(requestAnimationFrame);
    }
    return Math.min(sizes.size, texts.size);
  });
  assert.ok(seen >= 5, `only ${seen} sizes were drawn`);
  const result = await ending(t);
  await kerf.page.locator("tbody .wrong").first().waitFor();
  await kerf.screenshot("reduced");
  assert.deepEqual([result.state, result.verdict], ["done", "mismatch"]);
  assert.match(result.suspect, /^Chromium 156/);
  assert.ok(countTokens(result.reduced) <= 100, result.reduced);
  assert.match(result.reduced, /kerf: expect /);
});

test("a panic is reduced with no runner, although naga keeps killing its worker", async (t) => {
  kerf = await Kerf.open(browser, server.bare, { colorScheme: "dark" });
  if (await lacks(t, "vulkan:naga", "naga 31")) return;
  await kerf.load(caseText("haystacks/panic.wgsl"));
  const result = await reduce(t);
  await kerf.screenshot("reduced-dark");
  assert.deepEqual([result.state, result.verdict, result.suspect], ["done", "crash", "naga 31"]);
  assert.match(result.text, /constant_evaluator\.rs/);
  assert.ok(countTokens(result.reduced) <= 45, result.reduced);
});

test("a driver's bug is reduced through a runner", async (t) => {
  kerf = await Kerf.open(browser, server.address);
  if (await lacks(t, "vulkan:lavapipe", "lavapipe 22.3")) return;
  await kerf.load(caseText("haystacks/loopcap.wgsl"));
  const result = await reduce(t);
  assert.deepEqual([result.verdict, result.statuses], ["mismatch", { ref: "ran", "vulkan:lavapipe": "ran" }]);
  assert.ok(countTokens(result.reduced) <= 80, result.reduced);

  await kerf.button("Loosen").click();
  const looser = await ending(t);
  assert.equal(looser.verdict, "mismatch");
  assert.ok(countTokens(looser.reduced) <= countTokens(result.reduced), looser.reduced);
});

test("a SPIR-V module is reduced, and offered as WGSL too", async (t) => {
  kerf = await Kerf.open(browser, server.address);
  if (await lacks(t, "vulkan:lavapipe", "lavapipe 22.3")) return;
  const directives = caseText("live-bugs/llvmpipe_loop_cap.wgsl").match(/^\/\/ kerf:.*\n/gm);
  const module = execFileSync(KERF, ["emit", "cases/live-bugs/llvmpipe_loop_cap.wgsl", "--to", "spvasm"]);
  await kerf.load(directives.join("").replaceAll("//", ";") + module, "loopcap.spvasm");
  const result = await reduce(t);
  await kerf.screenshot("reduced-spirv");
  assert.deepEqual([result.state, result.verdict], ["done", "mismatch"]);
  const count = (text) => text.match(/\bOp[A-Z]/g).length;
  assert.ok(count(result.reduced) <= 55 && count(`${module}`) > 55, result.reduced);
  assert.match(result.reduced, /OpLoopMerge/);

  await kerf.button("As WGSL").click();
  const wgsl = await ending(t);
  assert.deepEqual([wgsl.verdict, wgsl.suspect.includes("lavapipe")], ["mismatch", true]);
  assert.match(wgsl.reduced, /@compute/);
  await kerf.button("As SPIR-V").click();
  assert.equal(await kerf.text(), result.reduced);
});

test("a stop keeps the best so far, also across a reload, and it can go on or be undone", async (t) => {
  kerf = await Kerf.open(browser, server.bare);
  if (await lacks(t, "vulkan:naga", "naga 31")) return;
  await kerf.paste(MARCHER);
  await clickAtFirstGain("Stop");
  await kerf.button("Reduce").click();
  await panel("stopped").waitFor();
  const best = await kerf.text();
  assert.ok(countTokens(best) < countTokens(MARCHER));
  assert.equal((await kerf.run()).verdict, "crash");
  assert.equal(await kerf.text(), best);

  await kerf.page.reload();
  await panel("reopened").waitFor();
  assert.equal(await kerf.text(), best);
  await kerf.button("Go on").click();
  const { reduced } = await ending(t);
  assert.ok(countTokens(reduced) < countTokens(best), reduced);

  await kerf.button("Undo").click();
  assert.equal(await kerf.text(), MARCHER);
  await kerf.page.reload();
  assert.equal(await kerf.text(), MARCHER);
  await kerf.example("Your last reduction");
  assert.equal(await kerf.text(), reduced);
});

test("an undo in the middle gives the user's text back, and no later gain replaces it", async (t) => {
  kerf = await Kerf.open(browser, server.bare);
  if (await lacks(t, "vulkan:naga", "naga 31")) return;
  await kerf.load(MARCHER);
  await clickAtFirstGain("Undo");
  await kerf.button("Reduce").click();
  await kerf.page.locator("option", { hasText: /^Your last reduction/ }).waitFor({ state: "attached" });
  await kerf.page.locator(".reduction").waitFor({ state: "detached" });
  assert.equal((await kerf.run()).verdict, "crash");
  assert.equal(await kerf.text(), MARCHER);
});

test("a stop acts while `ref` is busy inside the reducer", async () => {
  kerf = await Kerf.open(browser, server.bare);
  await kerf.load(caseText("semantics/eval_order.wgsl").replace(/fn main\(.*\{/, "$& while true {}"));
  await kerf.choose(["ref"]);
  const [worker] = await Promise.all([kerf.page.waitForEvent("worker"), kerf.button("Reduce").click()]);
  const ended = once(worker, "close");
  await kerf.page.locator(".counts", { hasText: /^(0\.[3-9]|[1-9])/ }).waitFor();
  await kerf.button("Stop").click();
  assert.equal(await kerf.page.locator(".reduction").count(), 0);
  assert.equal((await kerf.run(caseText("semantics/eval_order.wgsl"), ["ref"])).verdict, "agree");
  await ended;
});

test("named functions are kept, and the original outlives an edit of the result", async (t) => {
  kerf = await Kerf.open(browser, server.bare);
  if (await lacks(t, "vulkan:naga", "naga 31")) return;
  await kerf.paste(MARCHER);
  await kerf.page.getByLabel("Functions to keep").fill("hash, nowhere");
  await kerf.button("Reduce").click();
  assert.match(await panel("refused").innerText(), /no function nowhere to keep/);
  await kerf.page.getByLabel("Functions to keep").fill("hash");
  const { reduced } = await reduce(t);
  assert.match(reduced, /0x7feb352du/);
  assert.doesNotMatch(reduced, /fn march/);

  await kerf.page.getByLabel("Kernel source").press("Control+z");
  assert.equal(await kerf.text(), MARCHER);
  await kerf.paste("// something else");
  await kerf.page.reload();
  assert.equal(await kerf.text(), "// something else");
  await kerf.page.getByLabel("Examples").selectOption({ index: 3 });
  assert.equal(await kerf.text(), MARCHER);
});

test("a case with no finding is refused with its verdict, and stays as it is", async (t) => {
  kerf = await Kerf.open(browser, server.bare);
  const racy = caseText("verdicts/undefined.across_workgroups.wgsl");
  for (const [text, verdict] of [
    [caseText("semantics/eval_order.wgsl"), "agree"],
    [racy, "undefined"],
  ]) {
    await kerf.load(text);
    const result = await reduce(t);
    assert.deepEqual([result.state, result.verdict, result.reduced], ["refused", verdict, text]);
    assert.match(result.summary, new RegExp(`nothing to reduce, since the verdict is ${verdict}`));
  }
});

test("a reduction saved in format version 1 opens", async () => {
  kerf = await Kerf.open(browser, server.bare);
  const golden = readFileSync("app/tests/golden/reductions.v1.json", "utf8");
  await kerf.page.evaluate((saved) => localStorage.setItem("kerf.reductions.v1", saved), golden);
  await kerf.page.reload();
  assert.equal(await kerf.text(), "; the best so far");
  assert.equal(await kerf.page.getByLabel("Language").inputValue(), "spvasm");
  await kerf.button("Undo").click();
  assert.equal(await kerf.text(), "// the original");
  assert.equal(await kerf.page.getByLabel("Language").inputValue(), "comp");
});
