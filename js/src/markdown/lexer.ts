/** Markdown as agents write it: GitHub's, with maths. */

import { Lexer, type Links, type MarkedToken, type Token, Tokenizer, type Tokens } from "marked";

export interface MathsToken {
  type: "maths";
  raw: string;
  /** Missing while a display formula has not been closed. */
  tex?: string;
  display: boolean;
}

export type Piece = MarkedToken | MathsToken;

// A price has a space before the next dollar sign, or a digit after it: "$5 to $10", "$5-$10".
const DOLLARS = /^\$(?![\s$]|[\d.,]+ [a-z]{2})((?:\\.|[^\\$`\n]){1,1000})(?<![\s([/])\$(?![\dA-Za-z_{(])/;
const DOUBLE_DOLLARS = /^\$\$([^$`]{1,4000})\$\$/;
const PARENTHESES = /^\\\(([^`]{1,1000}?)\\\)/;
// Without a sign of maths, "\[1\]" is a pair of escaped brackets.
const BRACKETS = /^\\\[(?=\s|[^\]]{0,200}(?:[=^_]|\\[a-z]))([^`]{1,4000}?)\\\]/;
// Lines of a formula may look like a list or a heading, so it is a block, which a blank line ends at the latest.
const BLOCK = /^ {0,3}(?:\$\$|\\\[)(?= *\n|\\begin)((?:[^\n]|\n(?! *\n))*?)(?:(\$\$|\\\])|(?=\n *\n)|$)/;
const BLOCK_OR_GAP = /\n(?: {0,3}(?:\$\$|\\\[)(?= *\n|\\begin)|( *\n))/;

function inlineMaths(source: string): MathsToken | undefined {
  if (source[0] !== "$" && source[0] !== "\\") return undefined;
  const inline = DOLLARS.exec(source) ?? PARENTHESES.exec(source);
  const match = inline ?? DOUBLE_DOLLARS.exec(source) ?? BRACKETS.exec(source);
  return match ? { type: "maths", raw: match[0], tex: match[1], display: !inline } : undefined;
}

function blockMaths(source: string): MathsToken | undefined {
  const match = BLOCK.exec(source);
  return match ? { type: "maths", raw: match[0], tex: match[2] && match[1], display: true } : undefined;
}

function blockMathsStart(source: string): number | undefined {
  const match = BLOCK_OR_GAP.exec(source);
  return match && !match[1] ? match.index + 1 : undefined;
}

class AgentTokenizer extends Tokenizer {
  /** Stops before a dollar sign, so that a formula can start there. */
  override inlineText(source: string): Tokens.Text | undefined {
    const token = super.inlineText(source);
    const dollar = token?.raw.indexOf("$", 1) ?? -1;
    return dollar > 0 ? super.inlineText(source.slice(0, dollar)) : token;
  }

  /** An equals sign alone on a line of a formula underlines nothing. */
  override lheading(source: string): Tokens.Heading | undefined {
    const token = super.lheading(source);
    return token && blockMathsStart(token.raw) === undefined ? token : undefined;
  }

  /** One tilde means "about": "~5 to ~10". */
  override del(...context: Parameters<Tokenizer["del"]>): Tokens.Del | undefined {
    return context[0].startsWith("~~") ? super.del(...context) : undefined;
  }
}

/** `links` are the definitions that stand elsewhere in the text. */
export function lex(source: string, links: Links): Piece[] {
  const extensions = {
    renderers: {},
    childTokens: {},
    inline: [inlineMaths],
    block: [blockMaths],
    startBlock: [blockMathsStart],
  };
  const lexer = new Lexer({ gfm: true, breaks: true, tokenizer: new AgentTokenizer(), extensions });
  Object.assign(lexer.tokens.links, links);
  return lexer.lex(source) as Token[] as Piece[];
}
