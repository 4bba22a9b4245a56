// Every view, light and dark, on a laptop and a tablet: axe-core looks at it, and it is left as a screenshot.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import axe from "axe-core";
import { Kerf, launch, serve } from "./support.js";

const SCREENS = { laptop: { width: 1360, height: 800 }, tablet: { width: 820, height: 1180 } };
let server, browser, kerf;

before(async () => {
  [server, browser] = await Promise.all([serve(), launch({ webgpu: true })]);
  kerf = await Kerf.open(browser, server.address, { reducedMotion: "reduce" });
  await kerf.page.evaluate(axe.source);
});
after(() => Promise.all([browser.close(), server.stop()]));

const see = (selector) => kerf.page.locator(selector).first().waitFor();

async function run(example) {
  await kerf.example(example);
  await kerf.run();
}

/** Each starts where the last has left the page. */
const VIEWS = {
  start: async () => {},
  async gallery() {
    await kerf.tab("Gallery");
  },
  async story() {
    await kerf.page.getByRole("button", { name: /^Race/i }).click();
    await kerf.button("Try it").click();
    await see(".quote");
    await see(".tile");
  },
  async trace() {
    await kerf.button("Leave the story").click();
    await run("A browser's bug: a stale variable");
    await kerf.page.locator("tbody tr").last().click();
    await see(".traced");
    await kerf.page.getByLabel("Kernel source").press("Control+End");
    for (const key of ["ArrowUp", "ArrowUp", "ArrowUp", "End", "ArrowLeft", "ArrowLeft"]) {
      await kerf.page.keyboard.press(key);
    }
    await see(".seen");
  },
  async report() {
    await kerf.button("Report").click();
    await see("textarea");
  },
  async link() {
    await kerf.page.keyboard.press("Escape");
    await kerf.button("Link").click();
  },
  async reported() {
    const link = await kerf.page.getByLabel("The link").inputValue();
    await kerf.page.keyboard.press("Escape");
    await kerf.page.goto(link);
    await see(".sender");
  },
  async panes() {
    await kerf.tab("Code");
    await kerf.showPane(1, "flow");
    await see(".block");
    await kerf.page.getByLabel("Kernel source").press("Control+End");
    for (const _ of [1, 2, 3, 4]) await kerf.page.keyboard.press("ArrowUp");
    await see(".pane .pointed");
  },
  async diff() {
    await kerf.showPane(0, "amdgpu");
    const pane = await kerf.showPane(1, "amdgpu", "hip:gfx942,O0");
    await pane.getByLabel("Diff").selectOption({ index: 1 });
    await see(".added, .pane .trouble");
  },
  async floats() {
    await run("No bug: floats that differ");
    await see(".tile.bounded");
  },
  async inputs() {
    await run("No directives: particles");
    await kerf.button("Inputs").click();
    await see(".inputs label");
    await see(".overview .tile");
    await kerf.page.locator(".scroll").last().scrollIntoViewIfNeeded();
  },
  async textures() {
    await kerf.button("Inputs").click();
    await run("Textures: an edge filter");
    await see("canvas");
  },
  async reduction() {
    await kerf.example("To reduce: a ray marcher that crashes naga");
    await kerf.button("Reduce").click();
    await see(".reduction[data-state=done]");
    await see(".verdict");
  },
  async hunt() {
    await kerf.tab("Hunt");
    await kerf.page.getByLabel("Target to hunt on").selectOption("vulkan:naga");
    await kerf.button("Start hunting").click();
    await see(".groups > li:nth-child(2)");
    await kerf.button("Stop hunting").click();
  },
  async large() {
    await kerf.button("Large text").click();
    await run("A browser's bug: a stale variable");
    await see(".tile");
  },
};

for (const [name, arrive] of Object.entries(VIEWS)) {
  test(`the view "${name}" fits, and axe-core finds nothing serious in it`, async () => {
    await kerf.page.setViewportSize(SCREENS.laptop);
    await arrive();
    const faults = [];
    for (const [screen, size] of Object.entries(SCREENS)) {
      await kerf.page.setViewportSize(size);
      for (const colorScheme of ["light", "dark"]) {
        await kerf.page.emulateMedia({ colorScheme });
        await kerf.screenshot(`${name}-${screen}-${colorScheme}`);
        const { violations } = await kerf.page.evaluate(() => axe.run({ resultTypes: ["violations"] }));
        const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
        faults.push(
          ...serious.map(
            ({ id, nodes }) => `${screen}, ${colorScheme}, ${id}: ${nodes[0].html} ${nodes[0].failureSummary}`,
          ),
        );
      }
      assert.ok((await kerf.page.evaluate(() => document.documentElement.scrollWidth)) <= size.width, screen);
    }
    assert.deepEqual(faults, []);
  });
}
