// Small services of the browser, for which Rust would need a page of bindings.

export function download(name: string, text: string): void {
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Whether the browser allowed it. */
export async function copy(text: string): Promise<boolean> {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    return false;
  }
}

export function paint(canvas: HTMLCanvasElement, width: number, rgba: Uint8Array): void {
  const image = new ImageData(new Uint8ClampedArray(rgba), width);
  Object.assign(canvas, { width, height: image.height });
  canvas.getContext("2d")?.putImageData(image, 0, 0);
}

export function showDialog(dialog: HTMLDialogElement): void {
  dialog.showModal();
}

/** Offers pasted text to `take`, unless it goes into a field or a comment. */
export function onPaste(take: (text: string) => boolean): void {
  const offer = (event: ClipboardEvent) => {
    const selection = getSelection();
    const isInComment = selection?.isCollapsed && selection.anchorNode?.parentElement?.closest(".tok-comment");
    if (isInComment || event.target instanceof HTMLInputElement) return;
    if (take(event.clipboardData?.getData("text/plain") ?? "")) {
      event.preventDefault();
      event.stopPropagation();
    }
  };
  addEventListener("paste", offer, { capture: true });
}

export function isSystemDark(): boolean {
  return matchMedia("(prefers-color-scheme: dark)").matches;
}

export function system(): string {
  return navigator.userAgent;
}

/** Browsers allow it only on `localhost` and over HTTPS. Elsewhere the page just needs its server. */
export function keepForOffline(): void {
  navigator.serviceWorker?.register("offline.js").catch(() => {});
}
