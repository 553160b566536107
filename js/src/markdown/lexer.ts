/** Markdown as agents write it: GitHub's, with maths, and with HTML as text. storage/dialect.py reads the same. */

import { Lexer, type Links, type MarkedToken, type Token, Tokenizer, type Tokens } from "marked";

export interface MathsToken {
  type: "maths";
  raw: string;
  /** Missing while a display formula has not been closed. */
  tex?: string;
  display: boolean;
}

export type Piece = MarkedToken | MathsToken;

// A price has a space before the next dollar sign, or a digit after it: "$5 to $10", "$5-$10". A name after it makes
// it code, "$a+$b" or "df$a$b", unless that is an ending, "$(n+1)$th", or follows a symbol, "$\mu$m" or "$k$NN".
const DOLLARS =
  /^\$(?![\s$]|[\d.,]+ [a-z]{2})((?:\\.|[^\\$`\n]){1,1000})(?<![\s([/])\$(?!(?!(?:st|nd|rd|th|s)\b)[\w{(])/;
const SYMBOL = /^\$((?:[\\^]|_\d)[^\s$`]{0,80})\$(?=[A-Za-z])/;
const LETTER = /^\$([A-Za-z])\$(?=[A-Za-z])/;
const DOUBLE_DOLLARS = /^\$\$([^$`]{1,4000})\$\$/;
const PARENTHESES = /^\\\(([^`]{1,1000}?)\\\)/;
// Without a sign of maths, "\[1\]" is a pair of escaped brackets.
const BRACKETS = /^\\\[(?=\s|[^\]]{0,200}(?:[=^_]|\\[a-z]))([^`]{1,4000}?)\\\]/;
// Lines of a formula may look like a list or a heading, so it is a block, which a blank line ends at the latest.
const BLOCK = /^ {0,3}(?:\$\$|\\\[)(?= *\n|\\begin)((?:[^\n]|\n(?! *\n))*?)(?:(\$\$|\\\])|(?=\n *\n)|$)/;
const BLOCK_OR_GAP = /\n(?: {0,3}(?:\$\$|\\\[)(?= *\n|\\begin)|( *\n))/;

const FORMULAS = new RegExp(DOLLARS.source.slice(1), "g");
const WITH_PIPES = new RegExp(
  `\\\\\\||(?<!\`)(\`+)(?!\`).+?(?<!\`)\\1(?!\`)|${FORMULAS.source}|\\\\\\(.+?\\\\\\)`,
  "g",
);
const TABLE = /^.*\n(?=.*\|) *((?:\| *)?:?-+:? *(?:\| *:?-+:? *)*(?:\| *)?)(?=\n|$)(?:\n.*\S.*)*/;
// Scripts that put no space between words: Thai, Lao, Burmese, Khmer, Korean, Chinese and Japanese.
const UNSPACED =
  "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u2e80-\u2fff\u3001-\ud7ff\uf900-\ufaff\uff00-\uffef\u{20000}-\u{3ffff}]";
const BESIDE_MARKS = new RegExp(`[^\\s*~](?:(?<=${UNSPACED}[*~]+.)|(?=[*~]+${UNSPACED}))|${UNSPACED}`, "gu");

function inlineMaths(source: string, before: Token[]): MathsToken | undefined {
  if (source[0] !== "$" && source[0] !== "\\") return undefined;
  const letter = /[\w)\]]/.test(before.at(-1)?.raw.at(-1) ?? "") ? null : LETTER.exec(source);
  const inline = DOLLARS.exec(source) ?? SYMBOL.exec(source) ?? letter ?? PARENTHESES.exec(source);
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

/** The positions of the pipes between a row's cells. */
function dividers(row: string): number[] {
  const edges = [row.search(/\S/), row.trimEnd().length - 1];
  return [...row.matchAll(/\\.|\|/g)].flatMap(({ 0: sign, index }) =>
    sign !== "|" || edges.includes(index) ? [] : index,
  );
}

/** Surplus cells would be dropped. So pipes in code and formulas stop dividing, and then the last ones do. */
function fitted(row: string, columns: number): string {
  if (dividers(row).length < columns) return row;
  const escaped = row.replace(WITH_PIPES, (span) => span.replace(/\\?\|/g, "\\|"));
  const surplus = new Set(dividers(escaped).slice(columns - 1));
  return escaped.replace(/\|/g, (pipe, at) => (surplus.has(at) ? "\\|" : pipe));
}

type Marked = [source: string, masked: string, previous?: string];

class AgentTokenizer extends Tokenizer {
  private masks = new Map<string, string>();

  /**
   * CommonMark wants a space after "**结论：**", which such a script never has, and takes the star of "$w^*$" for a
   * mark. So marks are paired in a copy that has plain letters in the first place and signs in the second.
   */
  private paired<T extends Tokens.Em | Tokens.Strong | Tokens.Del>(
    pair: (...marked: Marked) => T | undefined,
    ...[source, masked, previous]: Marked
  ): T | undefined {
    if (!/^[*~]/.test(source)) return pair(source, masked, previous);
    const plain =
      this.masks.get(masked) ??
      masked
        .replace(FORMULAS, ({ length }) => "+".repeat(length))
        .replace(BESIDE_MARKS, ({ length }) => "a".repeat(length));
    this.masks.set(masked, plain);
    if (plain === masked) return pair(source, masked, previous);
    const token = pair(plain.slice(-source.length), plain, previous && plain.at(-source.length - 1));
    if (!token) return undefined;
    const marks = (token.raw.length - token.text.length) / 2;
    const raw = source.slice(0, token.raw.length);
    const text = raw.slice(marks, -marks);
    return { ...token, raw, text, tokens: this.lexer.inlineTokens(text) };
  }

  override emStrong(...marked: Marked): Tokens.Em | Tokens.Strong | undefined {
    return this.paired((...copy) => super.emStrong(...copy), ...marked);
  }

  override table(source: string): Tokens.Table | undefined {
    const [whole, rule] = TABLE.exec(source) ?? [];
    if (!whole || !rule) return super.table(source);
    const rows = whole.split("\n");
    const columns = dividers(rule).length + 1;
    const token = super.table(rows.map((row) => fitted(row, columns)).join("\n"));
    return token && { ...token, raw: rows.slice(0, token.rows.length + 2).join("\n") };
  }

  override html(): undefined {}

  /** The only way to break a line in a table. */
  override tag(source: string): Tokens.Tag | undefined {
    return /^<br ?\/?>/i.test(source) ? super.tag(source) : undefined;
  }

  /** An address ends at "。", although no space follows that. */
  override url(source: string): Tokens.Link | undefined {
    const token = super.url(source);
    const end = token?.raw.search(/[\u3000-\u303f\uff00-\uff65]/) ?? -1;
    return end > 0 ? super.url(source.slice(0, end)) : token;
  }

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
  override del(...marked: Marked): Tokens.Del | undefined {
    return marked[0].startsWith("~~") ? this.paired((...copy) => super.del(...copy), ...marked) : undefined;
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
