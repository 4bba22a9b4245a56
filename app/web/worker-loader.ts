// Starts a web worker's wasm and hands it its orders. A string posted back says how it died.

declare function importScripts(url: string): void;
declare const wasm_bindgen: {
  (options: { module_or_path: string }): Promise<unknown>;
  carryOut(order: Uint8Array): Promise<void>;
};

function reportDeath(event: Event, cause: unknown): void {
  event.preventDefault();
  postMessage(`the worker died: ${String(cause)}`);
}

addEventListener("error", (event) => reportDeath(event, event.message));
addEventListener("unhandledrejection", (event) => reportDeath(event, event.reason));

// Trunk gives a worker's files no content hash, so they carry this script's build stamp.
importScripts(`worker.js${location.search}`);
const ready = wasm_bindgen({ module_or_path: `worker_bg.wasm${location.search}` });

addEventListener("message", async (event: MessageEvent<Uint8Array>) => {
  await ready;
  await wasm_bindgen.carryOut(event.data);
});
