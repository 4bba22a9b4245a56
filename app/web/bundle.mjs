// Bundles the TypeScript and the styles for Trunk, which runs this before each build.

import { writeFileSync } from "node:fs";
import { build } from "esbuild";

const stamp = Date.now().toString(36);

await build({
  entryPoints: ["app/web/main.ts", "app/web/worker-loader.ts", "public/styles/page.css"],
  entryNames: "[name]",
  outdir: "target/web",
  bundle: true,
  minify: true,
  define: { BUILD_STAMP: JSON.stringify(stamp) },
});
writeFileSync("target/web/stamp", stamp);
