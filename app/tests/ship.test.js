// The archive and `cargo install --git`, used far from the checkout by someone with another home folder.
// Both builds take the dependencies that `cargo test` has compiled, and leave what it has built as it is.

import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { caseText, KERF, Kerf, launch, serve, TARGET } from "./support.js";

const CARGO_HOME = process.env.CARGO_HOME ?? join(homedir(), ".cargo");
const far = mkdtempSync(join(tmpdir(), "kerf-ship-"));
after(() => rmSync(far, { recursive: true }));

const run = (program, options, settings) =>
  execFileSync(program, options, { encoding: "utf8", stdio: "pipe", ...settings }).trim();

/** How a new user starts a program. */
function stranger() {
  const home = mkdtempSync(join(far, "home-"));
  return { cwd: home, env: { HOME: home, PATH: process.env.PATH } };
}

function assertRunsSuite(program) {
  const settings = stranger();
  mkdirSync(join(settings.cwd, "suite"));
  writeFileSync(join(settings.cwd, "suite/order.wgsl"), caseText("semantics/eval_order.wgsl"));
  assert.match(run(program, ["run", "suite", "--target", "ref"], settings), /The suite passed: 1 pass/);
}

test("the archive has one binary with the page inside, completions and the site", async (t) => {
  const ownBinary = readFileSync(KERF);
  const archive = run("cargo", ["xtask", "dist", "--debug"]).split("\n").at(-1);
  assert.ok(ownBinary.equals(readFileSync(KERF)), "the checkout's own binary was replaced");
  const unpacked = mkdtempSync(join(far, "unpacked-"));
  run("tar", ["--extract", "--strip-components=1", "--file", archive, "--directory", unpacked]);

  const site = readdirSync(join(unpacked, "site"));
  assert.deepEqual(site, readdirSync("dist"));
  const complete =
    'source completions/kerf.bash; COMP_WORDS=(kerf run --ju); COMP_CWORD=2; _kerf kerf --ju run; echo "$COMPREPLY"';
  assert.equal(run("bash", ["-c", complete], { cwd: unpacked }), "--junit");
  for (const name of ["kerf.bash", "_kerf", "kerf.fish"]) {
    assert.doesNotMatch(readFileSync(join(unpacked, "completions", name), "utf8"), /memory-bytes/);
  }

  const program = join(far, "kerf");
  cpSync(join(unpacked, "kerf"), program);
  rmSync(unpacked, { recursive: true });
  assertRunsSuite(program);
  const server = await serve([], {}, { program, ...stranger() });
  t.after(server.stop);
  const binary = readFileSync(program);
  for (const name of site) {
    const bytes = readFileSync(join("dist", name));
    assert.ok(binary.includes(bytes), `${name} is not in the binary`);
    assert.ok(bytes.equals(Buffer.from(await (await fetch(server.bare + name)).arrayBuffer())), name);
  }
  const { headers } = await fetch(`${server.bare}worker_bg.wasm`, { method: "HEAD" });
  assert.equal(headers.get("content-type"), "application/wasm");
  const again = await fetch(`${server.bare}worker_bg.wasm`, { headers: { "If-None-Match": headers.get("etag") } });
  assert.equal(again.status, 304);
  assert.equal((await fetch(`${server.bare}nothing.js`)).status, 404);

  const browser = await launch({ webgpu: false });
  t.after(() => browser.close());
  const kerf = await Kerf.open(browser, server.address);
  const { verdict, statuses } = await kerf.run(caseText("semantics/eval_order.wgsl"), ["ref", "vulkan:lavapipe"]);
  assert.deepEqual([verdict, statuses], ["agree", { ref: "ran", "vulkan:lavapipe": "ran" }]);
});

/** A repository of the working tree, with what is not committed yet. */
function snapshot() {
  const folder = join(far, "kerf-under-test");
  const isSource = (path) => !/^(\.git|target|dist|node_modules)$/.test(path);
  for (const name of readdirSync(".").filter(isSource)) cpSync(name, join(folder, name), { recursive: true });
  const git = (...options) =>
    run("git", ["-c", "user.name=test", "-c", "user.email=test@example.org", ...options], {
      ...stranger(),
      cwd: folder,
    });
  git("init");
  git("add", ".");
  git("commit", "--message=snapshot");
  return pathToFileURL(folder).href;
}

/** Where Cargo keeps a clone of kerf and what it compiles of that. No later run would use them. */
function cargosCopies() {
  const inside = (folder, pattern) =>
    existsSync(folder) ? readdirSync(folder).flatMap((name) => (pattern.test(name) ? join(folder, name) : [])) : [];
  return [
    ...["db", "checkouts"].flatMap((name) => inside(join(CARGO_HOME, "git", name), /^kerf-under-test-/)),
    ...["deps", "build", ".fingerprint"].flatMap((name) => inside(join(TARGET, "debug", name), /^(lib)?kerf[-_]/)),
  ];
}

test("`cargo install --git` without the page's tools gives a kerf that says how to get the page", async (t) => {
  const root = join(far, "installed");
  const { cwd, env } = stranger();
  writeFileSync(join(cwd, "trunk"), "#!/bin/sh\nexit 1\n", { mode: 0o755 });
  // Cargo takes a clone's crates for those that it has compiled of the checkout. A setting of this run's own makes it
  // compile kerf itself anew.
  const anew = `--config=profile.dev.package.kerf.codegen-units=${256 + process.pid}`;
  const cheaply = ["--debug", "--features=as-tested", anew];
  const earlier = cargosCopies();
  const install = spawnSync("cargo", ["install", "--locked", "--git", snapshot(), "kerf", "--root", root, ...cheaply], {
    cwd,
    encoding: "utf8",
    env: {
      ...process.env,
      ...env,
      PATH: cwd + delimiter + env.PATH,
      XDG_CACHE_HOME: cwd,
      CARGO_HOME,
      RUSTUP_HOME: process.env.RUSTUP_HOME ?? join(homedir(), ".rustup"),
      CARGO_BUILD_BUILD_DIR: TARGET,
      CARGO_TARGET_DIR: join(cwd, "target"),
      KERF_BUILD_PAGE: "1",
    },
  });
  for (const path of cargosCopies().filter((path) => !earlier.includes(path))) rmSync(path, { recursive: true });
  assert.equal(install.status, 0, install.stderr);
  rmSync(join(far, "kerf-under-test"), { recursive: true });
  assert.deepEqual(readdirSync(join(root, "bin")), ["kerf"]);

  const program = join(root, "bin/kerf");
  assertRunsSuite(program);
  const bare = await serve([], {}, { program, ...stranger() });
  t.after(bare.stop);
  const advice = await (await fetch(bare.bare)).text();
  assert.match(advice, /`cargo xtask page`.*`--page DIR`.*`cargo xtask dist`.*was not installed/);
  await bare.stop();
  assert.ok((await bare.log).includes(advice));

  const advised = await serve(["--page", join(process.cwd(), "dist")], {}, { program, ...stranger() });
  t.after(advised.stop);
  assert.equal(await (await fetch(advised.bare)).text(), readFileSync("dist/index.html", "utf8"));
});
