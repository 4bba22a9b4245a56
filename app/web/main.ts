// What the page's Rust code calls. The build puts this script into index.html.

import { createEditor } from "./editor";

/** Set by bundle.mjs. */
declare const BUILD_STAMP: string;

Object.assign(globalThis, {
  kerf: { createEditor, workerScript: () => `worker-loader.js?build=${BUILD_STAMP}` },
});
