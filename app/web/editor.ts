// CodeMirror, as much of it as the page needs. Colours come from style.css.

import { closeBrackets } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap, indentWithTab, isolateHistory } from "@codemirror/commands";
import { bracketMatching, indentOnInput, syntaxHighlighting } from "@codemirror/language";
import { type Diagnostic, lintGutter, setDiagnostics } from "@codemirror/lint";
import { highlightSelectionMatches, searchKeymap } from "@codemirror/search";
import { Annotation } from "@codemirror/state";
import { EditorView, highlightActiveLine, keymap, lineNumbers } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";
import { wgsl } from "./wgsl";

export interface Editor {
  /** Replaces the text, and returns it as the editor holds it, with LF line ends. */
  load(text: string): string;
  underline(problems: Diagnostic[]): void;
  goToLine(line: number): void;
}

const loaded = Annotation.define<boolean>();

export function createEditor(parent: Element, text: string, onEdit: (text: string) => void): Editor {
  const view = new EditorView({
    parent,
    doc: text,
    extensions: [
      lintGutter(),
      lineNumbers(),
      history(),
      highlightActiveLine(),
      highlightSelectionMatches(),
      bracketMatching(),
      closeBrackets(),
      indentOnInput(),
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
      EditorView.contentAttributes.of({ "aria-label": "Kernel source" }),
      EditorView.updateListener.of((update) => {
        if (update.docChanged && !update.transactions.some((change) => change.annotation(loaded))) {
          onEdit(update.state.doc.toString());
        }
      }),
    ],
  });

  return {
    load(insert) {
      view.dispatch({
        changes: { from: 0, to: view.state.doc.length, insert },
        selection: { anchor: 0 },
        scrollIntoView: true,
        annotations: [loaded.of(true), isolateHistory.of("full")],
      });
      view.dispatch(setDiagnostics(view.state, []));
      return view.state.doc.toString();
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
