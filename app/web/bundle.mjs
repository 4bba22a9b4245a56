// Bundles the TypeScript for Trunk, which runs this before each build.

import { build } from "esbuild";

await build({
  entryPoints: ["app/web/main.ts", "app/web/worker-loader.ts"],
  outdir: "target/web",
  bundle: true,
  minify: true,
  define: { BUILD_STAMP: JSON.stringify(Date.now().toString(36)) },
});
