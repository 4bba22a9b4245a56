// Writes the service worker with the names of the built files. Trunk runs this after each build.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";

const folder = process.env.TRUNK_STAGING_DIR ?? "dist";
const stamp = readFileSync("target/web/stamp", "utf8");
const files = readdirSync(folder, { recursive: true, encoding: "utf8" })
  .filter((name) => /\.\w+$/.test(name))
  .map((name) => (name === "index.html" ? "./" : name.startsWith("worker") ? `${name}?build=${stamp}` : name));

await build({
  entryPoints: ["app/web/offline.ts"],
  outfile: join(folder, "offline.js"),
  bundle: true,
  minify: true,
  define: { FILES: JSON.stringify(files), BUILD_STAMP: JSON.stringify(stamp) },
});
