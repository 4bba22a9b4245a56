// Enough of the tokens of WGSL, GLSL and Amber to colour and indent them, and of the other languages' to tell
// their comments.

import { StreamLanguage, type StringStream } from "@codemirror/language";

const KEYWORD =
  /^(alias|break|case|const|const_assert|continue|continuing|default|diagnostic|discard|else|enable|fn|for|if|let|loop|override|requires|return|struct|switch|var|while)$/;
const TYPE = /^(bool|[iuf](16|32|64)|vec[234][iufh]?|mat[234]x[234][fh]?|array|atomic|ptr|sampler\w*|texture_\w+)$/;
const GLSL_KEYWORD =
  /^(break|buffer|case|coherent|const|continue|default|do|else|for|if|in|inout|layout|out|readonly|restrict|return|shared|struct|switch|uniform|volatile|while|writeonly)$/;
const GLSL_TYPE =
  /^(void|bool|double|(u?int|float)(\d+_t)?|[biud]?vec[234]|d?mat[234](x[234])?|[iu]?(image|sampler|texture)[123]D\w*)$/;
const NUMBER = /^(0[xX][\da-fA-F.]+([pP][+-]?\d+)?|(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?)[iufh]?/;

interface State {
  openComments: number;
  openBraces: number;
  /** From a `#version` to the end of the text or of a script's shader. */
  isGlsl: boolean;
  isAmber: boolean;
  /** In the source text that an `OpSource` holds, whose directives have no effect. */
  isQuoting: boolean;
}

function skipBlockComment(stream: StringStream, state: State): void {
  do {
    if (stream.match("/*")) state.openComments++;
    else if (stream.match("*/")) state.openComments--;
    else stream.next();
  } while (state.openComments > 0 && !stream.eol());
}

function word(stream: StringStream, state: State): string | null {
  const name = stream.current();
  if (state.isAmber && name === "END") state.isGlsl = false;
  if (state.isAmber && !state.isGlsl && /^[A-Z][A-Z_]+$/.test(name)) return "keyword";
  if ((state.isGlsl ? GLSL_KEYWORD : KEYWORD).test(name) || /^Op[A-Z]/.test(name)) return "keyword";
  if ((state.isGlsl ? GLSL_TYPE : TYPE).test(name)) return "typeName";
  if (name === "true" || name === "false") return "number";
  return stream.peek() === "(" ? "variableName.special" : null;
}

export const wgsl = StreamLanguage.define<State>({
  name: "wgsl",
  startState: () => ({ openComments: 0, openBraces: 0, isGlsl: false, isAmber: false, isQuoting: false }),
  token(stream, state) {
    if (state.isQuoting || (/^\s*OpSource/.test(stream.string) && stream.eat('"'))) {
      stream.match(/^([^"\\]|\\.?)*/);
      state.isQuoting = !stream.eat('"');
      return "comment";
    }
    if (state.openComments > 0 || stream.match("/*", false)) {
      skipBlockComment(stream, state);
      return "comment";
    }
    if (stream.match("#!amber", false)) state.isAmber = true;
    if (stream.match("#version")) {
      state.isGlsl = true;
      return "keyword";
    }
    // In SPIR-V, LLVM IR and scripts. A C-like line starts neither with `;` nor with `#` and a space.
    if (stream.sol() && stream.match(/^\s*[;#]\s*kerf\s*:.*/i)) return "meta";
    if (stream.sol() && stream.match(/^\s*(;|#(\s|!|$)).*/)) return "comment";
    if (stream.eatSpace()) return null;
    if (stream.match(/^%[\w.]+/)) return null;
    if (stream.match(/^\/\/\s*kerf\s*:.*/i)) return "meta";
    if (stream.match(/^\/\/.*/)) return "comment";
    if (stream.match(/^@\w+/)) return "labelName";
    if (stream.match(NUMBER)) return "number";
    if (stream.match(/^[\p{XID_Start}_]\p{XID_Continue}*/u)) return word(stream, state);
    const character = stream.next();
    if (character === "{") state.openBraces++;
    if (character === "}") state.openBraces = Math.max(0, state.openBraces - 1);
    return null;
  },
  indent: (state, next, context) => Math.max(0, state.openBraces - (next.startsWith("}") ? 1 : 0)) * context.unit,
  languageData: {
    commentTokens: { line: "//", block: { open: "/*", close: "*/" } },
    closeBrackets: { brackets: ["(", "[", "{"] },
    indentOnInput: /^\s*\}$/,
  },
});
