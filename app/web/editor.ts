// CodeMirror, as much of it as the page needs. Colours come from code.css.

import { closeBrackets } from "@codemirror/autocomplete";
import {
  defaultKeymap,
  history,
  historyKeymap,
  indentWithTab,
  invertedEffects,
  isolateHistory,
} from "@codemirror/commands";
import { bracketMatching, indentOnInput, syntaxHighlighting } from "@codemirror/language";
import { type Diagnostic, lintGutter, setDiagnostics } from "@codemirror/lint";
import { highlightSelectionMatches, searchKeymap } from "@codemirror/search";
import { Annotation, StateEffect, StateField, type Transaction, type TransactionSpec } from "@codemirror/state";
import { Decoration, EditorView, highlightActiveLine, keymap, lineNumbers } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";
import { changeBetween } from "./change";
import { follow, linkedLines } from "./lines";
import { type Seen, seenValues, setSeen } from "./values";
import { wgsl } from "./wgsl";

export interface Editor {
  /** Replaces the text, and returns it as the editor holds it, with LF line ends. */
  load(text: string, oldExtension: string, extension: string): string;
  /** Like `load`, but all from one that `isFirst` on are undone in one step. */
  shrink(text: string, oldExtension: string, extension: string, isFirst: boolean): string;
  /** Changes the text as if the user had typed it. */
  rewrite(text: string): void;
  underline(problems: Diagnostic[]): void;
  /** Shows these values at their expressions, until the text changes. */
  showValues(seen: Seen[]): void;
  /** Tints whole lines, until the text changes. */
  markLines(lines: Uint32Array): void;
  goToLine(line: number): void;
}

const loaded = Annotation.define<boolean>();

/** The file's extension before and after a step, so that to undo it brings the language back with the text. */
const renaming = StateEffect.define<[string, string]>();
const renamings = ({ effects }: Transaction): [string, string][] =>
  effects.filter((effect) => effect.is(renaming)).map((effect) => effect.value);

const marking = StateEffect.define<number[]>();
const faultyLine = Decoration.line({ class: "faulty-line" });
const markedLines = StateField.define({
  create: () => Decoration.none,
  update(marks, { docChanged, effects, newDoc }) {
    const lines: number[] | undefined = effects.find((effect) => effect.is(marking))?.value;
    if (!lines) return docChanged ? Decoration.none : marks;
    const ranges = lines.filter((line) => line <= newDoc.lines).map((line) => faultyLine.range(newDoc.line(line).from));
    return Decoration.set(ranges, true);
  },
  provide: (field) => EditorView.decorations.from(field),
});

export function createEditor(
  parent: Element,
  text: string,
  onEdit: (text: string, extension?: string) => void,
): Editor {
  const view = new EditorView({
    parent,
    doc: text,
    extensions: [
      lintGutter(),
      lineNumbers(),
      history(),
      invertedEffects.of((change) =>
        renamings(change)
          .reverse()
          .map(([from, to]) => renaming.of([to, from])),
      ),
      highlightActiveLine(),
      highlightSelectionMatches(),
      bracketMatching(),
      closeBrackets(),
      indentOnInput(),
      markedLines,
      linkedLines,
      seenValues,
      wgsl,
      syntaxHighlighting(classHighlighter),
      // Mod-Enter runs the kernel, so it must not also insert a line.
      keymap.of([
        { key: "Mod-Enter", run: () => true },
        ...defaultKeymap,
        ...historyKeymap,
        ...searchKeymap,
        indentWithTab,
      ]),
      EditorView.contentAttributes.of({ "aria-label": "Kernel source", tabindex: "0" }),
      EditorView.updateListener.of((update) => {
        if (update.docChanged && !update.transactions.some((change) => change.annotation(loaded))) {
          onEdit(update.state.doc.toString(), update.transactions.flatMap(renamings).at(-1)?.[1]);
        }
      }),
    ],
  });
  follow(view);

  function replace(insert: string, extensions: [string, string], forHistory: TransactionSpec): string {
    const changes = { from: 0, to: view.state.doc.length, insert };
    view.dispatch(
      { changes, selection: { anchor: 0 }, scrollIntoView: true, annotations: loaded.of(true), filter: false },
      { ...forHistory, effects: renaming.of(extensions) },
    );
    view.dispatch(setDiagnostics(view.state, []));
    return view.state.doc.toString();
  }

  return {
    load: (text, ...extensions) => replace(text, extensions, { annotations: isolateHistory.of("full") }),
    // The history always joins a composition to the step before it.
    shrink: (text, oldExtension, extension, isFirst) =>
      replace(
        text,
        [oldExtension, extension],
        isFirst ? { annotations: isolateHistory.of("before") } : { userEvent: "input.type.compose" },
      ),
    rewrite(text) {
      view.dispatch({ changes: changeBetween(view.state.doc.toString(), text), userEvent: "input" });
    },
    showValues(seen) {
      view.dispatch({ effects: setSeen.of(seen) });
    },
    markLines(lines) {
      view.dispatch({ effects: marking.of([...new Set(lines)]) });
    },
    underline(problems) {
      view.dispatch(setDiagnostics(view.state, problems));
    },
    goToLine(line) {
      const { from } = view.state.doc.line(Math.min(line, view.state.doc.lines));
      view.dispatch({ selection: { anchor: from }, effects: EditorView.scrollIntoView(from, { y: "center" }) });
      view.focus();
    },
  };
}
