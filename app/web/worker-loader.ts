// Starts a web worker's wasm and hands it its orders. A string posted back says how it died.

declare function importScripts(url: string): void;
declare const wasm_bindgen: {
  (options: { module_or_path: WebAssembly.Module }): Promise<unknown>;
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

async function compile(): Promise<WebAssembly.Module> {
  const response = await fetch(`worker_bg.wasm${location.search}`);
  const canStream = response.headers.get("Content-Type") === "application/wasm";
  return canStream ? WebAssembly.compileStreaming(response) : WebAssembly.compile(await response.arrayBuffer());
}

async function start(inherited?: WebAssembly.Module): Promise<void> {
  const compiledWasm = inherited ?? (await compile());
  Object.assign(globalThis, { compiledWasm });
  await wasm_bindgen({ module_or_path: compiledWasm });
}

let ready: Promise<void> | undefined;

// The first message is the parent's compiled module, if it has one. The others are orders.
addEventListener("message", async ({ data }) => {
  if (ready) {
    await ready;
    await wasm_bindgen.carryOut(data);
  } else {
    ready = start(data ?? undefined);
  }
});
