// The values that the reference saw, beside the expression under the pointer or the cursor.

import { type EditorState, type Extension, StateEffect, StateField } from "@codemirror/state";
import { hoverTooltip, showTooltip, type Tooltip } from "@codemirror/view";

/** One expression in one invocation. */
export interface Seen {
  from: number;
  to: number;
  /** The first of its `count` values. */
  values: string[];
  count: number;
}

const LONGEST_QUOTE = 70;

export const setSeen = StateEffect.define<Seen[]>();

const seen = StateField.define<Seen[]>({
  create: () => [],
  update: (all, { docChanged, effects }) =>
    effects.find((effect) => effect.is(setSeen))?.value ?? (docChanged ? [] : all),
});

function element(tag: string, className: string, ...children: (Node | string)[]): HTMLElement {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function tooltipAt(state: EditorState, start: number, end: number): Tooltip | null {
  const around = state.field(seen).filter(({ from, to }) => from <= start && end <= to);
  const [innermost] = around.sort((a, b) => a.to - a.from - (b.to - b.from));
  if (!innermost) return null;
  const { from, to, values, count } = innermost;
  const text = state.sliceDoc(from, to).replace(/\s+/g, " ");
  const dom = element(
    "div",
    "seen",
    element("code", "", text.length > LONGEST_QUOTE ? `${text.slice(0, LONGEST_QUOTE)}…` : text),
    element("ol", count > 1 ? "several" : "", ...values.map((value) => element("li", "", value))),
    element("span", "quiet", count > values.length ? `and ${count - values.length} more` : ""),
  );
  dom.role = "status";
  return { pos: from, end: to, create: () => ({ dom }) };
}

const atCursor = StateField.define<Tooltip | null>({
  create: () => null,
  update(tooltip, change) {
    const { head, empty } = change.newSelection.main;
    const isByKey = change.isUserEvent("select") && !change.isUserEvent("select.pointer");
    const isByFinger = change.isUserEvent("select.pointer") && matchMedia("(hover: none)").matches;
    if ((isByKey || isByFinger) && empty) return tooltipAt(change.startState, head, head + 1);
    return change.selection || change.docChanged || change.effects.some((it) => it.is(setSeen)) ? null : tooltip;
  },
  provide: (field) => showTooltip.from(field),
});

export const seenValues: Extension = [
  seen,
  atCursor,
  hoverTooltip(({ state }, at, side) => (side < 0 ? tooltipAt(state, at - 1, at) : tooltipAt(state, at, at + 1)), {
    hoverTime: 60,
    hideOnChange: true,
  }),
];
