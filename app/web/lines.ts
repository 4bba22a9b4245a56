// Ties the lines of the source to those of every listing: their colours, what is pointed at, and what was traced.

import { type ChangeSpec, type Extension, RangeSetBuilder, StateEffect } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView, ViewPlugin, type ViewUpdate } from "@codemirror/view";

const COLOURS = 7;

/** For each line of a listing, the source line that it comes from, or 0. The source itself has none. */
const origins = new Map<EditorView, Uint32Array | undefined>();
let mapped = new Set<number>();
let pointed = new Set<number>();
let traced = new Set<number>();
let tellPointed: (lines: Uint32Array) => void = () => {};

const repaint = StateEffect.define<null>();

function originOf(view: EditorView, line: number): number {
  const map = origins.get(view);
  return map ? (map[line - 1] ?? 0) : line;
}

function decorate(view: EditorView): DecorationSet {
  const { doc } = view.state;
  const builder = new RangeSetBuilder<Decoration>();
  for (let line = doc.lineAt(view.viewport.from).number; line <= doc.lineAt(view.viewport.to).number; line++) {
    const origin = originOf(view, line);
    const classes = [
      mapped.has(origin) && `origin origin-${origin % COLOURS}`,
      pointed.has(origin) && "pointed",
      traced.has(origin) && "traced",
    ].filter(Boolean);
    if (classes.length === 0) continue;
    const { from } = doc.line(line);
    builder.add(from, from, Decoration.line({ class: classes.join(" "), attributes: { "data-origin": `${origin}` } }));
  }
  return builder.finish();
}

/** Scrolls to the first of these lines, unless one is in sight. */
function reveal(view: EditorView, lines: Set<number>): StateEffect<unknown>[] {
  const { doc } = view.state;
  const { scrollTop, clientHeight } = view.scrollDOM;
  const [top, bottom] = [scrollTop + 16, scrollTop + clientHeight - 32].map(
    (height) => doc.lineAt(view.lineBlockAtHeight(height).from).number,
  );
  const isWanted = (line: number) => lines.has(originOf(view, line));
  for (let line = top; line <= bottom; line++) if (isWanted(line)) return [];
  for (let line = 1; line <= doc.lines; line++) {
    if (isWanted(line)) return [EditorView.scrollIntoView(doc.line(line).from, { y: "center" })];
  }
  return [];
}

function repaintAll(revealed?: Set<number>, except?: EditorView): void {
  for (const view of origins.keys()) {
    const scroll = revealed?.size && view !== except ? reveal(view, revealed) : [];
    view.dispatch({ effects: [repaint.of(null), ...scroll] });
  }
}

const isSame = (a: Set<number>, b: Set<number>) => a.size === b.size && [...a].every((line) => b.has(line));

/** `changed` is painted in the same step as it gets its `changes`, and the others only if their colours differ. */
function remap(changed?: EditorView, changes?: ChangeSpec): void {
  const all = new Set<number>();
  for (const map of origins.values()) for (const line of map ?? []) all.add(line);
  all.delete(0);
  const isAsBefore = isSame(all, mapped);
  mapped = all;
  for (const view of origins.keys()) {
    if (view === changed) view.dispatch({ changes, effects: repaint.of(null) });
    else if (!isAsBefore) view.dispatch({ effects: repaint.of(null) });
  }
}

/** Lights up these source lines and their code. Every view but `by` follows. */
export function pointAt(lines: Iterable<number>, by?: EditorView): void {
  const wanted = new Set([...lines].filter((line) => mapped.has(line)));
  if (isSame(wanted, pointed)) return;
  pointed = wanted;
  repaintAll(pointed, by);
  tellPointed(Uint32Array.from(pointed));
}

export function onPointing(tell: (lines: Uint32Array) => void): void {
  tellPointed = tell;
}

/** Marks the source lines that computed a value, and their code. */
export function showTrace(lines: Uint32Array): void {
  traced = new Set(lines);
  repaintAll(traced);
}

/** Makes a view take part, with a map of its text after the `changes`. Without a map, it is the source. */
export function follow(view: EditorView, map?: Uint32Array, changes?: ChangeSpec): void {
  origins.set(view, map);
  remap(view, changes);
}

export function unfollow(view: EditorView): void {
  origins.delete(view);
  remap();
}

function pointAtPlace(view: EditorView, place: number): void {
  pointAt([originOf(view, view.state.doc.lineAt(place).number)], view);
}

export const linkedLines: Extension = [
  ViewPlugin.define(
    (view) => ({
      marks: decorate(view),
      update({ docChanged, viewportChanged, transactions }: ViewUpdate) {
        const isAsked = transactions.some(({ effects }) => effects.some((effect) => effect.is(repaint)));
        if (docChanged || viewportChanged || isAsked) this.marks = decorate(view);
      },
    }),
    { decorations: (plugin) => plugin.marks },
  ),
  EditorView.domEventObservers({
    mousemove: ({ clientY }, view) => pointAtPlace(view, view.lineBlockAtHeight(clientY - view.documentTop).from),
    mouseleave: () => pointAt([]),
  }),
  // The cursor points too, for keyboards and for fingers.
  EditorView.updateListener.of(({ view, state, transactions }) => {
    if (transactions.some((change) => change.isUserEvent("select"))) pointAtPlace(view, state.selection.main.head);
  }),
];
