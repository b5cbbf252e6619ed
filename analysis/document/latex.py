"""The report's tables as LaTeX."""

from collections.abc import Iterator

from analysis.document.blocks import Cell, Document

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


def _cell(cell: Cell, is_first: bool) -> str:
    text = cell.text.translate(_ESCAPES)
    return (
        rf"\multicolumn{{{cell.span}}}{{p{{0.55\linewidth}}}}{{{text}}}"
        if cell.is_left and not is_first
        else text
    )


def _lines(document: Document) -> Iterator[str]:
    yield (
        r"% Needs \usepackage{booktabs,graphicx}. "
        "For text in other scripts than Latin, use LuaLaTeX or XeLaTeX."
    )
    heading, number, mark = "", 0, document.mark.partition(".")[0]
    for block in document.blocks:
        if block.kind in ("h2", "h3"):
            heading = block.runs[0].text.strip()
        if block.kind == "table":
            number += 1
            caption = " ".join(f"{f'{mark}. ' * bool(mark)}{heading}: {block.text}".split()).translate(
                _ESCAPES
            )
            head, *rows = (
                " & ".join(_cell(cell, not at) for at, cell in enumerate(row)) + r" \\" for row in block.rows
            )
            yield from (
                "",
                r"\clearpage" * (number % _MOST_FLOATS == 0) + r"\begin{table}[htbp]",
                r"\centering\small",
                rf"\caption{{{caption}}}\label{{tab:report-{number}}}",
            )
            yield r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"
            yield rf"\begin{{tabular}}{{p{{0.25\linewidth}}{'r' * (len(block.rows[0]) - 1)}}}"
            yield from (
                r"\toprule",
                head,
                r"\midrule",
                *rows,
                r"\bottomrule",
                r"\end{tabular}}",
                r"\end{table}",
            )


def tables(document: Document) -> str:
    return "\n".join(_lines(document)) + "\n"
