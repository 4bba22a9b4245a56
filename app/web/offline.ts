// The service worker. It keeps one whole build of the page, so that the page opens with no network.

/** Set by offline.mjs. */
declare const FILES: string[];
declare const BUILD_STAMP: string;

interface WorkerEvent extends Event {
  request: Request;
  waitUntil(work: Promise<unknown>): void;
  respondWith(response: Promise<Response>): void;
}

const worker = globalThis as unknown as {
  addEventListener(name: string, listener: (event: WorkerEvent) => void): void;
  skipWaiting(): Promise<void>;
  clients: { claim(): Promise<void> };
  registration: { scope: string };
};

/** Several copies of the page may share an origin, and with it the caches. */
const OWN = `kerf ${worker.registration.scope} `;
const CACHE = OWN + BUILD_STAMP;
const PATIENCE_MILLISECONDS = 3000;

async function keepBuild(): Promise<void> {
  const cache = await caches.open(CACHE);
  await cache.addAll(FILES.map((file) => new Request(file, { cache: "no-cache" })));
  await worker.skipWaiting();
}

/** The build before stays, since a tab may still be open on it and start a worker. */
async function dropOldBuilds(): Promise<void> {
  const own = (await caches.keys()).filter((name) => name.startsWith(OWN));
  await Promise.all(own.slice(0, -2).map((name) => caches.delete(name)));
  await worker.clients.claim();
}

/** The server's page if it comes soon, so that a new release shows at once. */
async function page(request: Request): Promise<Response> {
  const kept = await caches.match("./", { cacheName: CACHE });
  if (!kept) return fetch(request);
  const late = new Promise<Response>((resolve) => setTimeout(resolve, PATIENCE_MILLISECONDS, kept));
  return Promise.race([fetch(request).catch(() => kept), late]);
}

worker.addEventListener("install", (event) => event.waitUntil(keepBuild()));
worker.addEventListener("activate", (event) => event.waitUntil(dropOldBuilds()));
worker.addEventListener("fetch", (event) => {
  const { request } = event;
  const path = request.url.replace(/[?#].*/, "").replace(/index\.html$/, "");
  if (request.mode !== "navigate") event.respondWith(caches.match(request).then((kept) => kept ?? fetch(request)));
  else if (path === worker.registration.scope) event.respondWith(page(request));
});

export {};
