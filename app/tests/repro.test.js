// The HTML reproducer, opened from the disk in a real Chromium.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { pathToFileURL } from "node:url";
import { caseText, KERF, kernel, launch } from "./support.js";

const folder = mkdtempSync(join(tmpdir(), "kerf-repro-"));
let browser;
before(async () => {
  browser = await launch({ webgpu: true });
});
after(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
});

/** Returns the page's path. */
function write(text, options = ["--target", "ref", "--as", "html"]) {
  const own = mkdtempSync(join(folder, "case-"));
  execFileSync(KERF, ["report", "-", "--repro", own, ...options], { input: text, stdio: "pipe" });
  return join(own, "repro.html");
}

async function open(path, on = browser) {
  const page = await on.newPage();
  await page.addInitScript(() => {
    const create = globalThis.GPUDevice?.prototype.createShaderModule;
    if (!create) return;
    GPUDevice.prototype.createShaderModule = function (descriptor) {
      globalThis.compiled = descriptor.code;
      return create.call(this, descriptor);
    };
  });
  await page.goto(pathToFileURL(path).href);
  await page.waitForFunction(() => document.title !== "Running", null, { timeout: 90_000 });
  const [title, heading, log] = [await page.title(), await page.innerText("h1"), await page.innerText("pre")];
  const compiled = await page.evaluate(() => globalThis.compiled);
  await page.close();
  assert.equal(heading, title);
  return { title, log, compiled };
}

async function expectTitle(path, wanted) {
  const result = await open(path);
  assert.equal(result.title, wanted, result.log);
  return result;
}

test("it fails on the browser's own bug", async (t) => {
  if (!browser.version().startsWith("156."))
    return t.skip(`the bug is known in Chromium 156, not ${browser.version()}`);
  // The case names `webgpu`, which is enough to get this form.
  const { log } = await expectTitle(write(caseText("live-bugs/loop_var_rezero.wgsl"), []), "FAIL");
  assert.match(log, /output, u32 at byte 4: expected 7, got 12/);
});

test("it passes where the bug is another compiler's", async () => {
  await expectTitle(write(caseText("live-bugs/const_zero_compose.wgsl"), ["--as", "html"]), "PASS");
});

test("it checks by every rule", async () => {
  const path = write(caseText("reproducers/every_rule.wgsl"));
  const text = readFileSync(path, "utf8");
  writeFileSync(path, text.replaceAll("424242", "424243"));
  await expectTitle(path, "PASS");
  writeFileSync(path, text.replaceAll("424242", "424244"));
  const { log } = await expectTitle(path, "FAIL");
  for (const name of ["records", "sines", "loose", "steps", "noisy", "queue", "tickets"]) {
    assert.match(log, new RegExp(`^${name}[,:]`, "m"));
  }
});

test("it has textures and subgroups, and takes SPIR-V through naga", async () => {
  for (const name of ["every_dimension", "float_texels", "invert_unorm", "sum_layers"]) {
    await expectTitle(write(caseText(`textures/${name}.wgsl`)), "PASS");
  }
  await expectTitle(write(caseText("spirv/scale_and_offset.spvasm")), "PASS");
  const at = (size) => write(caseText("subgroups/shuffles.wgsl"), ["--target", `ref,subgroup=${size}`, "--as", "html"]);
  await expectTitle(at(4), "PASS");
  await expectTitle(at(32), "CANNOT RUN");
});

test("a kernel stays text", async () => {
  const hostile = `</script><script>document.title = "taken"</script> <!-- <script> \`\${1}\` \\u0041 @{header} é \\`;
  const text = kernel(`// kerf: targets ref\n// ${hostile}\r\n/* \u2028 \n@end\n */`, "out[0] = 7u;");
  assert.equal((await expectTitle(write(text, ["--as", "html"]), "PASS")).compiled, text);
});

test("a hang fails, and a browser without WebGPU says that it cannot run", async () => {
  const path = write(kernel("// kerf: timeout 3", "out[0] = 7u;"));
  const without = await launch({ webgpu: false });
  assert.equal((await open(path, without).finally(() => without.close())).title, "CANNOT RUN");
  const text = readFileSync(path, "utf8");
  writeFileSync(path, text.replace("device.queue.onSubmittedWorkDone()", "new Promise(() => {})"));
  assert.match((await expectTitle(path, "FAIL")).log, /No answer within 3 s/);
});
