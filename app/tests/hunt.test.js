// Hunting in the page.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { after, afterEach, before, test } from "node:test";
import { caseText, Kerf, launch, serve } from "./support.js";

const STORED = JSON.parse(readFileSync("shared/hunt/tests/golden/v1.hunt.json", "utf8"));
let server, browser, kerf;

before(async () => {
  [server, browser] = await Promise.all([serve(), launch({ webgpu: true })]);
});
afterEach(() => kerf.close());
after(() => Promise.all([browser.close(), server.stop()]));

const stored = () => kerf.page.evaluate(() => JSON.parse(localStorage["kerf.hunt.v1"]));
const groups = () => kerf.page.locator(".groups > li");
const reach = (kernels) =>
  kerf.page.waitForFunction((it) => Number(document.querySelector("[data-count=kernels]")?.textContent) >= it, kernels);

async function openWith(address, state) {
  kerf = await Kerf.open(browser, address);
  await kerf.page.evaluate((state) => localStorage.setItem("kerf.hunt.v1", JSON.stringify(state)), state);
  await kerf.page.reload();
  await kerf.tab("Hunt");
}

const unbegun = (seed, target) => ({
  ...STORED,
  ...{
    seed,
    targets: [target],
    next: 0,
    under_way: {},
    last_doubt: null,
    verdicts: {},
    groups: [],
    without: [],
    seconds: 0,
  },
});

test("the page hunts on its own WebGPU, and goes on after a stop and a reload", async () => {
  kerf = await Kerf.open(browser, server.bare);
  await kerf.tab("Hunt");
  await kerf.button("Start hunting").click();
  await reach(10);
  await kerf.button("Stop hunting").click();
  const stopped = await stored();
  assert.deepEqual(stopped.targets, ["webgpu"]);
  assert.ok(stopped.verdicts.agree >= 5, JSON.stringify(stopped.verdicts));

  await kerf.page.reload();
  await kerf.tab("Hunt");
  await kerf.button("Go on hunting").click();
  await reach(stopped.next + 3);
  assert.equal((await stored()).seed, stopped.seed);
});

test("a finding is reduced, and opens and runs while the hunt goes on", async () => {
  await openWith(server.bare, unbegun(2, "vulkan:naga"));
  await kerf.button("Go on hunting").click();
  const first = groups().first();
  await first.waitFor();
  const [group] = (await stored()).groups;
  assert.ok(group.likeness.is_reduced && group.tokens < 100, group.case);
  await first.getByRole("button", { name: "Open" }).click();
  assert.equal((await kerf.result()).verdict, group.verdict);
  await kerf.tab("Hunt");
  await first.getByRole("button", { name: "Mute" }).click();
  await reach((await stored()).next + 3);
  assert.ok((await stored()).groups[0].is_muted);
});

test("Chromium's own compiler takes the kernels that hunts have seen naga refuse, and agrees with ref", async (t) => {
  kerf = await Kerf.open(browser, server.bare);
  if (!(await kerf.details()).webgpu?.includes("Chromium")) return t.skip("this browser's WebGPU is not Chromium's");
  const names = readdirSync("cases/found").filter((name) => /^naga_/.test(name));
  const texts = names.map((name) => caseText(`found/${name}`)).filter((text) => !text.includes("i64"));
  assert.ok(texts.length > 5);
  for (const text of texts) assert.equal((await kerf.run(text, ["ref", "webgpu"])).verdict, "agree", text);
});

test("a stored hunt opens whole, and is forgotten only when the user confirms that", async () => {
  await openWith(server.bare, STORED);
  assert.equal(await groups().count(), STORED.groups.length);
  const saved = await kerf.download(groups().last().getByRole("button", { name: "Save" }));
  assert.deepEqual(saved, { name: `${STORED.groups.at(-1).name}.wgsl`, text: STORED.groups.at(-1).case });

  await kerf.button("Go on hunting").click();
  await kerf.page.getByText("it needs a runner").waitFor();
  kerf.page.once("dialog", (dialog) => dialog.dismiss());
  await kerf.button("Start over").click();
  assert.deepEqual(await stored(), STORED);
  kerf.page.once("dialog", (dialog) => dialog.accept());
  await kerf.button("Start over").click();
  await kerf.button("Start hunting").waitFor();
  assert.equal(await stored(), null);
});
