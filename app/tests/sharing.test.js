// Links and reports.

import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { after, afterEach, before, test } from "node:test";
import { caseText, KERF, Kerf, kernel, launch, serve } from "./support.js";

const WRONG = kernel("// kerf: expect out u32 = 7 2 3 5", "out[0] = 7u;");
let server, browser, kerf;

before(async () => {
  [server, browser] = await Promise.all([serve(), launch({ webgpu: true })]);
});
afterEach(() => kerf.close());
after(() => Promise.all([browser.close(), server.stop()]));

const linkOf = (text, ...options) =>
  execFileSync(KERF, ["link", "-", "--base", server.bare, ...options], { input: text, stdio: "pipe" })
    .toString()
    .trim();

async function reopen(address) {
  await kerf.close();
  kerf = await Kerf.open(browser, address);
}

test("edit, run, click the wrong element, reduce, copy the link, and open it with no runner", async (t) => {
  kerf = await Kerf.open(browser, server.address);
  if (!(await kerf.details())["vulkan:swiftshader"]) return t.skip("it needs SwiftShader");
  await kerf.load(caseText("haystacks/shift.wgsl"));
  await kerf.tab("Code");
  await kerf.showPane(0, "spirv");
  const pane = await kerf.showPane(1, "wgsl");
  await kerf.page.getByLabel("Kernel source").press("Control+End");
  await kerf.page.keyboard.insertText("\nstruct Mine { own: u32 }\n");
  await pane.getByText("Mine").waitFor();

  assert.equal((await kerf.run()).verdict, "mismatch");
  await kerf.page.locator("td.wrong").first().click();
  await kerf.page.getByText("was written by invocation").waitFor();
  await kerf.page.locator(".editor .traced").first().waitFor();

  await kerf.button("Reduce").click();
  await kerf.page.locator(".reduction[data-state=done]").waitFor();
  const values = () => kerf.page.locator("tbody tr:has(.wrong) .value");
  await values().first().waitFor();
  const sent = { ...(await kerf.result()), values: await values().allInnerTexts(), source: await kerf.text() };
  await kerf.button("Link").click();
  await kerf.page.getByText("Copied.").waitFor();
  assert.match(await kerf.page.locator(".cautions").innerText(), /machine|localhost/);
  const link = await kerf.page.evaluate(() => navigator.clipboard.readText());
  t.diagnostic(`${link.length} characters`);
  assert.ok(link.length < 1500 && !link.includes(server.address.split("=")[1]), link);

  await reopen(link);
  const seen = await kerf.result();
  assert.deepEqual([seen.verdict, seen.suspect, seen.statuses], ["mismatch", sent.suspect, sent.statuses]);
  assert.match(seen.text, /No runner.*reported.*Nothing has been run here/s);
  assert.deepEqual([await kerf.text(), await values().allInnerTexts()], [sent.source, sent.values]);
  await kerf.page.locator("td.wrong").click();
  await kerf.page.locator(".editor .traced", { hasText: "<<" }).waitFor();
  await kerf.tab("Code");
  assert.deepEqual(await kerf.paneSubjects(), ["spirv", "wgsl"]);

  const run = spawnSync(KERF, ["run", link, "--trust", "--json"]);
  assert.equal(JSON.parse(run.stdout).verdict, "mismatch");
});

test("a link never destroys saved work, even once its case is edited", async () => {
  kerf = await Kerf.open(browser, server.bare);
  await kerf.paste("// my own work");
  await kerf.page.goto(linkOf(WRONG, "--target", "ref"));
  await kerf.page.getByText("reported").waitFor();
  await kerf.page.reload();
  await kerf.page.getByText("reported").waitFor();

  await kerf.paste("// the link's case, edited");
  await kerf.page.waitForURL(server.bare);
  await kerf.page.reload();
  assert.equal(await kerf.text(), "// the link's case, edited");
  await kerf.example("Your earlier work: 1 line");
  assert.equal(await kerf.text(), "// my own work");
});

test("a pasted link opens whatever its base, and the base is a setting", async () => {
  kerf = await Kerf.open(browser, server.bare);
  await kerf.paste(WRONG);
  await kerf.button("Link").click();
  await kerf.page.getByLabel("Links point to").fill("https://kerf.example/tools/");
  await kerf.page.keyboard.press("Enter");
  const link = await kerf.page.getByLabel("The link").inputValue();
  assert.match(link, /^https:\/\/kerf\.example\/tools\/#v1\./);
  assert.equal(await kerf.page.locator(".cautions li").count(), 0);
  await kerf.page.getByText("Copied.").waitFor();
  assert.equal(await kerf.page.evaluate(() => navigator.clipboard.readText()), link);

  await reopen(server.bare);
  await kerf.page.evaluate((text) => navigator.clipboard.writeText(text), link);
  await kerf.page.getByLabel("Kernel source").press("Control+a");
  await kerf.page.keyboard.press("Control+v");
  assert.equal(await kerf.text(), WRONG);
});

test("a link that cannot be opened says why, and the text stays", async () => {
  kerf = await Kerf.open(browser, server.bare);
  await kerf.paste("// mine");
  const link = linkOf(WRONG, "--no-run");
  for (const [broken, why] of [
    [link.slice(0, -20), /cut short/],
    [link.replace("#v1.", "#v9."), /version/],
  ]) {
    await kerf.page.goto(broken);
    await kerf.page.getByRole("alert").filter({ hasText: why }).waitFor();
    assert.equal(await kerf.text(), "// mine");
  }
});

test("a link's assembly pane waits for a click, even where there is a runner", async (t) => {
  kerf = await Kerf.open(browser, server.address);
  if (!(await kerf.details())["cuda:sm_80"]) return t.skip("it needs NVRTC");
  await kerf.tab("Code");
  const pane = await kerf.showPane(0, "ptx", "cuda:sm_90");
  await pane.getByText("sm_90").waitFor();
  await kerf.button("Link").click();
  const link = await kerf.page.getByLabel("The link").inputValue();
  await kerf.page.keyboard.press("Escape");

  await kerf.page.goto(link);
  await kerf.button("Compile").waitFor();
  assert.equal(await pane.locator(".status").innerText(), "");
  await kerf.button("Compile").click();
  await pane.getByText("sm_90").waitFor();
});

test("a link too long to paste is a file, which opens", async () => {
  kerf = await Kerf.open(browser, server.bare);
  const text = `${WRONG}\n// ${randomBytes(30_000).toString("hex")}`;
  await kerf.load(text);
  await kerf.button("Link").click();
  const file = await kerf.download(kerf.button("Download the link"));
  await kerf.page.keyboard.press("Escape");
  await kerf.load(file.text, file.name);
  assert.equal(await kerf.text(), text);
});

test("a link's text stays text", async () => {
  const markup = "<img/src=x>";
  kerf = await Kerf.open(browser, linkOf(`// ${markup}\n${WRONG}`, "--target", "ref", "--target", `vulkan:${markup}`));
  assert.ok((await kerf.result()).text.includes(markup));
  assert.equal(await kerf.page.locator("main img").count(), 0);
});

test("the report has the finding, its rate and its link, and comes with a reproducer", async (t) => {
  kerf = await Kerf.open(browser, server.bare);
  await kerf.button("Report").click();
  await kerf.page.getByText("run the case first").waitFor();
  await kerf.page.keyboard.press("Escape");
  if (!(await kerf.details()).webgpu?.includes("Chromium 156")) return t.skip("it needs Chromium 156");

  await kerf.run(caseText("live-bugs/loop_var_rezero.wgsl"), ["ref", "webgpu"]);
  await kerf.button("Report").click();
  const markdown = await kerf.page.getByLabel("The report, as Markdown").inputValue();
  for (const part of [/^# Chromium 156/, /@compute/, /5 of 5/, /HeadlessChrome/, /#v1\./]) assert.match(markdown, part);
  assert.match((await kerf.download(kerf.button("HTML reproducer"))).text, /navigator\.gpu/);
});
