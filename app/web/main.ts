// What the page's Rust code calls. The build puts this script into index.html.

import * as browser from "./browser";
import { createEditor } from "./editor";
import { onPointing, pointAt, showTrace } from "./lines";
import { createListing } from "./listing";

/** Set by bundle.mjs. */
declare const BUILD_STAMP: string;

const workerScript = () => `worker-loader.js?build=${BUILD_STAMP}`;

Object.assign(globalThis, {
  kerf: { ...browser, createEditor, createListing, onPointing, pointAt, showTrace, workerScript },
});
