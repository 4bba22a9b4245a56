// The page with runners behind its gateway, in a room, and with a connection that comes and goes.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { after, before, test } from "node:test";
import { caseText, KERF, Kerf, kernel, launch, serve } from "./support.js";

const SWIFTSHADER = "vulkan:swiftshader";
const HAYSTACK = "haystacks/shift.wgsl";
const folder = mkdtempSync(join(tmpdir(), "kerf-lab-"));
// Without the vendors' toolchains a runner starts sooner.
const BARE = { KERF_TOOLCHAINS: join(folder, "none") };
let browser, undisturbed;

before(async () => {
  browser = await launch({ webgpu: false });
  execFileSync(KERF, ["reduce", join("cases", HAYSTACK), "-t", SWIFTSHADER, "-o", join(folder, "out.wgsl")]);
  undisturbed = readFileSync(join(folder, "out.wgsl"), "utf8");
});

after(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
});

async function listen(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server.address().port;
}

async function startSshd(t) {
  const probe = createServer();
  const port = await listen(probe);
  await once(probe.close(), "close");
  const sshd = spawn("sh", ["runner/tests/lab/sshd", folder, port], { stdio: ["ignore", "ignore", "pipe"] });
  t.after(() => sshd.kill());
  const [lines, log] = [createInterface(sshd.stderr), []];
  lines.on("line", (line) => log.push(line));
  await once(lines, "line");
  assert.match(log[0], /Server listening/);
  return { logins: () => log.filter((line) => line.includes("Accepted publickey")).length };
}

async function open(t, address, options) {
  const kerf = await Kerf.open(browser, address, options);
  t.after(() => kerf.close());
  return kerf;
}

async function reduced(kerf) {
  await kerf.page.locator(".reduction[data-state=done]").waitFor();
  assert.equal((await kerf.result()).verdict, "mismatch");
  return kerf.text();
}

test("a case is run and reduced through the gateway and a real sshd", async (t) => {
  if (!existsSync("/usr/sbin/sshd")) return t.skip("sshd is not installed");
  const sshd = await startSshd(t);
  const ssh = (program) =>
    JSON.stringify(["ssh", "-F", join(folder, "ssh_config"), "lab", program, "serve", "--stdio"]);
  const config = join(folder, "kerf.toml");
  writeFileSync(
    config,
    `[[runner]]\nname = "gpu1"\ncommand = ${ssh(KERF)}\n[[runner]]\nname = "gpu2"\ncommand = ${ssh("no-kerf")}\n`,
  );
  const gateway = await serve([], { ...BARE, KERF_CONFIG: config });
  t.after(gateway.stop);
  const kerf = await open(t, gateway.address);
  assert.match((await kerf.details())["*@gpu1"], /^every device behind `ssh /);
  assert.equal((await kerf.run(kernel("", "out[0] = 7u;"))).verdict, "agree");
  assert.equal(sshd.logins(), 0);

  const result = await kerf.run(caseText(HAYSTACK), ["ref", "*@gpu1"]);
  assert.deepEqual([result.verdict, result.statuses[`${SWIFTSHADER}@gpu1`]], ["mismatch", "ran"]);
  assert.match(result.text, /SwiftShader.* on gpu1/);
  await kerf.screenshot("gateway");
  await kerf.choose(["ref"]);
  await kerf.page.getByLabel("Add a target").fill(`${SWIFTSHADER}@gpu1`);
  await kerf.page.keyboard.press("Enter");
  await kerf.button("Reduce").click();
  assert.equal(await reduced(kerf), undisturbed.replace(SWIFTSHADER, `${SWIFTSHADER}@gpu1`));
  assert.equal(sshd.logins(), 1);

  const missing = await kerf.run(kernel("// kerf: targets ref *@gpu2 vulkan@gpu3", "out[0] = 7u;"));
  assert.equal(missing.verdict, "inconclusive");
  assert.match(missing.text, /install kerf there.*no runner .?gpu3.?; kerf.toml defines gpu1, gpu2/s);
});

test("a reduction waits out a cut connection, and ends with the same kernel", async (t) => {
  const server = await serve([], BARE);
  t.after(server.stop);
  const [address, sockets] = [new URL(server.address), new Set()];
  const runnerPort = address.port;
  let [answers, isCut] = [0, false];
  const proxy = createServer((client) => {
    const runner = connect(runnerPort, "127.0.0.1");
    const hangUp = () => [client, runner].map((socket) => socket.destroy());
    for (const socket of [client, runner]) sockets.add(socket.on("error", hangUp).on("close", hangUp));
    let isSocket;
    client.pipe(runner);
    runner.on("data", (chunk) => {
      isSocket ??= chunk.includes("101 Switching");
      if (isSocket && chunk.includes("outcome") && ++answers === 4) isCut = true;
      if (isSocket && isCut) hangUp();
      else client.write(chunk);
    });
  });
  address.port = await listen(proxy);
  t.after(() => [proxy.close(), ...[...sockets].map((socket) => socket.destroy())]);
  const kerf = await open(t, address.href);
  await kerf.load(caseText(HAYSTACK));
  await kerf.choose(["ref", SWIFTSHADER]);
  await kerf.button("Reduce").click();
  await kerf.page.getByText("Reconnecting…").waitFor();
  await kerf.page.getByText("waiting up to 600 s").waitFor();
  await kerf.screenshot("reconnecting");
  isCut = false;
  assert.equal(await reduced(kerf), undisturbed);
});

test("over TLS, a guest sees its place in the queue, and another's Stop lets it in", async (t) => {
  execFileSync("sh", ["runner/tests/lab/certify", folder], { stdio: "ignore" });
  const tokens = ["--tokens", join(folder, "tokens.json")];
  const tls = ["--tls-cert", join(folder, "cert.pem"), "--tls-key", join(folder, "key.pem")];
  const room = await serve([...tls, ...tokens, "--device-workers", "1", "--max-timeout", "600"], BARE);
  t.after(room.stop);
  const address = execFileSync(KERF, ["token", ...tokens, "new", "guests"], { encoding: "utf8" }).trim();
  const [first, second] = await Promise.all([0, 1].map(() => open(t, address, { ignoreHTTPSErrors: true })));
  const endless = "while out[1] != 0u { out[0] = out[0] * 3u + 1u; }";
  const queued = (kerf) => kerf.page.getByText(`${SWIFTSHADER} is number 1 in the runner's queue`).waitFor();
  for (const kerf of [first, second])
    await kerf.load(kernel(`// kerf: timeout 600\n// kerf: targets ${SWIFTSHADER}`, endless));
  for (const kerf of [first, second]) await kerf.start();
  const waiter = await Promise.any([first, second].map((kerf) => queued(kerf).then(() => kerf)));
  await waiter.screenshot("queued");

  await waiter.button("Stop").click();
  await waiter.load(kernel(`// kerf: targets ref ${SWIFTSHADER}`, "out[0] = 7u;"));
  await waiter.start();
  await queued(waiter);
  await (waiter === first ? second : first).button("Stop").click();
  assert.equal((await waiter.result()).verdict, "agree");
});

test("a version gap is named, with the side to update", async (t) => {
  const server = await serve([], BARE);
  t.after(server.stop);
  const address = new URL(server.address);
  const runnerPort = address.port;
  let version;
  const proxy = createServer((client) => {
    const runner = connect(runnerPort, "127.0.0.1").on("error", () => client.destroy());
    client.on("error", () => runner.destroy()).pipe(runner);
    const welcome = '"type":"welcome","version":';
    const rewrite = (chunk) => chunk.toString("latin1").replace(`${welcome}1`, `${welcome}${version}`);
    runner.on("data", (chunk) => client.write(rewrite(chunk), "latin1")).on("close", () => client.end());
  });
  address.port = await listen(proxy);
  t.after(() => proxy.close());
  for (const [theirs, advice] of [
    [2, "reload the page to update it"],
    [0, "update kerf on the runner's machine"],
  ]) {
    version = theirs;
    const kerf = await open(t, address.href);
    await kerf.page.getByText(`version ${theirs} of the protocol and this page version 1; ${advice}`).waitFor();
  }
});
