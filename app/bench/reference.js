// `ref` in the page beside `kerf run`, from the click or the start to the verdict.

import { spawnSync } from "node:child_process";
import { caseText, KERF, Kerf, launch, serve } from "../tests/support.js";

const ROUNDS = 5;
// Ten times the work of the files, so that starting and drawing count for little.
const WORKLOADS = {
  hash: ["dispatch 640", "buffer input u32 = 500", "buffer output u32 = 0*40960"],
  matmul: ["dispatch 2560", "buffer input f32 = 0.5*163840", "buffer output f32 = 0*163840"],
};

async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

const median = (times) => times.toSorted((a, b) => a - b)[times.length >> 1];

const server = await serve();
const browser = await launch({ webgpu: false });
const kerf = await Kerf.open(browser, server.bare);
console.log("ref in the page");
for (const [name, directives] of Object.entries(WORKLOADS)) {
  const kernel = caseText(`bench/${name}.wgsl`).replaceAll("// kerf:", "//");
  const input = directives.map((directive) => `// kerf: ${directive}\n`).join("") + kernel;
  await kerf.run(input, ["ref"]);
  const [page, native] = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    page.push(await timed(() => kerf.run()));
    native.push(await timed(() => spawnSync(KERF, ["run", "-", "--target", "ref"], { input })));
  }
  const [own, peer] = [median(page), median(native)];
  console.log(`  ${name}: ${own.toFixed(0)} ms / ${peer.toFixed(0)} ms = ${(own / peer).toFixed(2)}  (the goal is 3)`);
}
await browser.close();
await server.stop();
