"""Writing a document's tables as LaTeX."""

from analysis.document import printing
from analysis.document.model import Document
from analysis.document.printing import Cell

_MOST_FLOATS = 12  # LaTeX stops when too many wait for a place
_WORDS = {"\\": "backslash", "~": "asciitilde", "^": "asciicircum", "<": "less", ">": "greater", "|": "bar"}
_MATH = {
    "−": "-",
    "×": r"\times",
    "÷": r"\div",
    "±": r"\pm",
    "≤": r"\le",
    "≥": r"\ge",
    "α": r"\alpha",
    "κ": r"\kappa",
    "χ": r"\chi",
    "η": r"\eta",
    "²": "^2",
}
_ESCAPES = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {sign: f"\\text{word}{{}}" for sign, word in _WORDS.items()}
    | {sign: f"${text}$" for sign, text in _MATH.items()}
    | {"[": "{[}", "*": "{*}"}  # after a row's end, either would be taken for its option
)
_PREAMBLE = (
    r"% Needs \usepackage{booktabs,graphicx}. For text in other scripts than Latin, use LuaLaTeX or XeLaTeX."
)


def _row(cells: list[Cell]) -> str:
    texts: list[str] = []
    for cell in cells:
        text = cell.text.translate(_ESCAPES)
        is_note = cell.is_left and texts
        texts.append(rf"\multicolumn{{{cell.span}}}{{p{{0.55\linewidth}}}}{{{text}}}" if is_note else text)
    return " & ".join(texts) + r" \\"


def write(document: Document) -> str:
    lines, mark = [_PREAMBLE], f"{document.mark}. " if document.mark else ""
    for number, (heading, table) in enumerate(printing.with_headings(document, "table"), start=1):
        caption = " ".join(f"{mark}{heading}: {table.text}".split()).translate(_ESCAPES)
        header, *rows = table.rows
        page_break = r"\clearpage" if number % _MOST_FLOATS == 0 else ""
        lines += [
            "",
            page_break + r"\begin{table}[htbp]",
            r"\centering\small",
            rf"\caption{{{caption}}}\label{{tab:report-{number}}}",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{p{{0.25\linewidth}}{'r' * (len(header) - 1)}}}",
            r"\toprule",
            _row(header),
            r"\midrule",
            *map(_row, rows),
            r"\bottomrule",
            r"\end{tabular}}",
            r"\end{table}",
        ]
    return "\n".join(lines) + "\n"
