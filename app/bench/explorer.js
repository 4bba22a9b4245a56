// How the page feels: what it loads first, how soon its panes follow, and how long its main thread is ever busy.

import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { caseText, Kerf, launch, serve } from "../tests/support.js";

const KEYSTROKES = 60;
const KEYSTROKE_PAUSE = 150;
const SCROLLED_FRAMES = 300;

const quantile = (times, share) => times.toSorted((a, b) => a - b)[Math.floor((times.length - 1) * share)];

function print(name, value, goal, unit, remark = "") {
  const standing = `${(value / goal).toFixed(2)} of the goal of ${goal} ${unit}${value > goal ? ", OVER" : ""}`;
  console.log(
    `  ${name.padEnd(44)} ${value.toFixed(unit === "MB" ? 2 : 1).padStart(6)} ${unit}  (${standing}) ${remark}`,
  );
}

/** The workers' files are held back, which shows that the editor needs none of them. */
async function firstLoad() {
  const context = await browser.newContext({ serviceWorkers: "block" });
  await context.route(/worker/, () => {});
  const page = await context.newPage();
  const bodies = [];
  page.on("response", (response) => bodies.push(response.body()));
  await page.goto(server.bare);
  await page.getByLabel("Kernel source").pressSequentially("usable");
  await page.getByText("usable").waitFor();
  const bytes = (await Promise.all(bodies)).reduce((sum, body) => sum + gzipSync(body).length, 0);
  await context.close();
  const later = gzipSync(readFileSync("dist/worker_bg.wasm")).length / 1e6;
  print("gzip before the editor is usable", bytes / 1e6, 1.5, "MB", `the workers add ${later.toFixed(2)} MB`);
}

/** 400 lines, all of which the entry point uses. A line is typed into at their start. */
function longKernel() {
  const step = (index) => `fn step${index}(seed: u32, place: vec3f) -> u32 {
  var sum = seed ^ ${index}u;
  for (var round = 0u; round < 3u; round++) {
    let far = length(place * f32(round) + vec3f(0.5, 1.5, ${index}.0));
    if far > 2.0 { sum += out[(sum + round) % 64u]; } else { sum = sum * 31u + u32(far); }
  }
  return ${index ? `step${index - 1}(sum, place.yzx)` : "sum"};
}
`;
  const steps = Array.from({ length: 44 }, (_, index) => step(index));
  return `const typed = 1u;
@group(0) @binding(0) var<storage, read_write> out: array<u32, 64>;
@compute @workgroup_size(1) fn main() { out[0] = step43(typed, vec3f(1.0)); }

${steps.join("\n")}`;
}

/** From a key going down to the frame in which every pane has its new text. */
async function keystrokes(subjects) {
  const kerf = await Kerf.open(browser, server.bare);
  await kerf.paste(longKernel());
  await kerf.tab("Code");
  for (const [place, subject] of subjects.entries()) {
    await (await kerf.showPane(place, subject)).locator(".status", { hasText: "lines" }).waitFor();
  }
  await kerf.page.evaluate(() => {
    globalThis.times = [];
    let [start, pending] = [0, new Set()];
    const panes = [...document.querySelectorAll(".pane .code")];
    addEventListener("keydown", (event) => ([start, pending] = [event.timeStamp, new Set(panes)]), { capture: true });
    const note = ({ target }) => {
      if (!pending.delete(target) || pending.size > 0) return;
      requestAnimationFrame(() => globalThis.times.push(performance.now() - start));
    };
    for (const pane of panes) pane.addEventListener("listed", note);
  });
  await kerf.page.getByLabel("Kernel source").press("Control+Home");
  for (const _ of "const typed = 1") await kerf.page.keyboard.press("ArrowRight");
  for (let count = 0; count < KEYSTROKES; count++) {
    await kerf.page.keyboard.press(count % 2 ? "Backspace" : `${count % 9}`);
    await kerf.page.waitForFunction((count) => globalThis.times.length > count, count, { polling: KEYSTROKE_PAUSE });
    await kerf.page.waitForTimeout(KEYSTROKE_PAUSE);
  }
  const times = await kerf.page.evaluate(() => globalThis.times);
  const tail = `9 in 10 within ${quantile(times, 0.9).toFixed(1)} ms`;
  print(`keystroke to ${subjects.join(", ")}`, quantile(times, 0.5), 50, "ms", tail);
  await kerf.close();
}

/** A timer that is always due shows what the browser's own list does not: several tasks in a row. */
async function longestTask(kerf, name, work) {
  await kerf.page.evaluate(() => {
    let last = performance.now();
    // The browser lists no task below 50 ms.
    Object.assign(globalThis, { task: 50, wait: 0 });
    new PerformanceObserver((list) => {
      globalThis.task = Math.max(globalThis.task, ...list.getEntries().map(({ duration }) => duration));
    }).observe({ type: "longtask" });
    setInterval(() => {
      globalThis.wait = Math.max(globalThis.wait, performance.now() - last);
      last = performance.now();
    });
  });
  await work();
  const [task, wait] = await kerf.page.evaluate(() => [globalThis.task, globalThis.wait]);
  print(`no task longer: ${name}`, task, 100, "ms", `a timer waited up to ${wait.toFixed(0)} ms`);
}

async function tasks() {
  const kerf = await Kerf.open(browser, server.address);
  await kerf.load(caseText("haystacks/shift.wgsl"));
  await longestTask(kerf, "a run and a reduction", async () => {
    await kerf.run();
    await kerf.button("Reduce").click();
    await kerf.page.locator(".reduction[data-state=done] ~ .values .tile").first().waitFor();
  });
  await kerf.page.reload();
  await kerf.load(`// kerf: dispatch 4096
// kerf: buffer out f32 = 0*1048576
@group(0) @binding(0) var<storage, read_write> out: array<f32>;
@compute @workgroup_size(256) fn main(@builtin(global_invocation_id) id: vec3u) { out[id.x] = f32(id.x % 37u); }`);
  await longestTask(kerf, "a run with a million elements", async () => {
    await kerf.run();
    await kerf.page.locator(".overview .tile").first().waitFor();
  });
  const { gaps, tables } = await kerf.page.locator(".scroll").evaluate(async (scroller, count) => {
    const [gaps, tables] = [[], new Set()];
    scroller.scrollIntoView();
    for (let last = await new Promise(requestAnimationFrame); gaps.length < count; ) {
      scroller.scrollTop += 40_000;
      const now = await new Promise(requestAnimationFrame);
      gaps.push(now - last);
      tables.add(scroller.querySelector("tbody th").textContent);
      last = now;
    }
    return { gaps, tables: tables.size };
  }, SCROLLED_FRAMES);
  const fresh = `${tables} of ${SCROLLED_FRAMES} frames had new rows`;
  const tail = `9 in 10 within ${quantile(gaps, 0.9).toFixed(1)} ms`;
  print("a frame while scrolling them", quantile(gaps, 0.5), 17, "ms", `${tail}; ${fresh}`);
  await kerf.close();
}

const [server, browser] = await Promise.all([serve(), launch({ webgpu: true })]);
console.log("the explorer");
await firstLoad();
for (const subjects of [["spirv"], ["ir", "msl"], ["spirv", "cuda"], ["ir", "spirv", "hlsl", "cuda"]]) {
  await keystrokes(subjects);
}
await tasks();
await Promise.all([browser.close(), server.stop()]);
