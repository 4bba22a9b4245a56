// A pane's text: read-only, coloured, and tied to the source's lines.

import { standardKeymap } from "@codemirror/commands";
import { searchKeymap } from "@codemirror/search";
import { EditorState } from "@codemirror/state";
import {
  Decoration,
  EditorView,
  keymap,
  lineNumbers,
  MatchDecorator,
  ViewPlugin,
  type ViewUpdate,
} from "@codemirror/view";
import { changeBetween } from "./change";
import { follow, linkedLines, unfollow } from "./lines";

export interface Listing {
  show(text: string, origins: Uint32Array): void;
  destroy(): void;
}

/** Each line is coloured by itself, so a long listing costs no more than what is in sight. */
const TOKENS: Record<string, RegExp> = {
  added: /^\+ /,
  removed: /^− /,
  "tok-comment": /\/\/.*|\/\*.*?\*\/|(?<=^[+− ]?\s*|\s);\s.*/,
  "tok-labelName": /"[^"]*"|(?<=^[+− ]?\s*)(?:#\w+|[.$\w]+:(?=\s*$))|@\w+/,
  name: /%[\w.$]+/,
  "tok-keyword":
    /\b(?:Op[A-Z]\w*|alias|break|case|const|constant|continue|continuing|default|device|do|else|enable|extern|fn|for|if|inline|kernel|layout|let|loop|override|return|static|struct|switch|template|thread|threadgroup|typedef|using|var|while|__\w+|[sv]_\w+_[biuf]\d+\w*|(?:s|ds|flat|global|scratch)_(?:load|store|read|write|atomic)\w*|s_(?:c?branch|wait|endpgm|nop|barrier)\w*)\b|(?<=^[+− ]?\s+(?:@!?%?\w+\s+)?)(?:[a-z]+(?:\.\w+)+|[A-Z][A-Z\d.]+)(?=\s+[-%[{\w$!])/,
  "tok-typeName":
    /\b(?:void|unsigned|array|atomic|ptr|(?:bool|u?(?:char|short|int|long)|half|float|double)(?:[234](?:x[234])?|\d+_t)?|[iuf](?:8|16|32|64)|[biud]?vec[234]\w*|mat[234]\w*)\b/,
  "tok-number": /\b(?:0[xfd][\da-fA-F]+|\d+\.?\d*(?:e[+-]?\d+)?)[a-zA-Z]{0,3}\b/,
  "tok-variableName2": /\b[A-Za-z_]\w*(?=\()/,
};
const KINDS = Object.keys(TOKENS);

const colours = new MatchDecorator({
  regexp: new RegExp(KINDS.map((kind) => `(${TOKENS[kind].source})`).join("|"), "g"),
  decorate(add, from, to, match) {
    const kind = KINDS[match.findIndex((group, index) => index > 0 && group !== undefined) - 1];
    if (kind !== "name") add(from, to, Decoration.mark({ class: kind }));
  },
});

const colouring = ViewPlugin.define(
  (view) => ({
    marks: colours.createDeco(view),
    update({ docChanged, viewportChanged }: ViewUpdate) {
      if (docChanged || viewportChanged) this.marks = colours.createDeco(view);
    },
  }),
  { decorations: (plugin) => plugin.marks },
);

export function createListing(parent: Element, label: string): Listing {
  const view = new EditorView({
    parent,
    extensions: [
      EditorState.readOnly.of(true),
      // Only so do the lines stay those that the map counts.
      EditorState.lineSeparator.of("\n"),
      lineNumbers(),
      colouring,
      linkedLines,
      keymap.of([...standardKeymap, ...searchKeymap]),
      EditorView.contentAttributes.of({ "aria-label": label, inputmode: "none", tabindex: "0" }),
    ],
  });
  let shown = "";
  return {
    show(text, origins) {
      // The caller's array is a view of wasm's memory.
      follow(view, origins.slice(), changeBetween(shown, text));
      shown = text;
      // The benchmark stops its clock at this.
      parent.dispatchEvent(new Event("listed"));
    },
    destroy() {
      unfollow(view);
      view.destroy();
    },
  };
}
