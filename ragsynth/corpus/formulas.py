"""Raised and lowered text, and equations, written on one line as they would be typed."""

import re
from typing import Any

_MATH = "{http://schemas.openxmlformats.org/officeDocument/2006/math}"
_ORDINAL = re.compile(r"st|nd|rd|th|er|re|ème", re.IGNORECASE)
_PLAIN = re.compile(r"[-−+]?[\w.]+[-−+]?")
# How an element of Office's equations is written, from its named parts.
_OFFICE = {
    "f": "{num}/{den}",
    "sSup": "{e}^{sup}",
    "sSub": "{e}_{sub}",
    "sSubSup": "{e}_{sub}^{sup}",
    "sPre": "_{sub}^{sup}{e}",
    "rad": "{deg}√{e}",
    "limLow": "{e}_{lim}",
    "limUpp": "{e}^{lim}",
}
# The same for MathML, whose parts go by their places.
_MATHML = {
    "mfrac": "{}/{}",
    "msup": "{}^{}",
    "msub": "{}_{}",
    "msubsup": "{}_{}^{}",
    "munder": "{}_{}",
    "munderover": "{}_{}^{}",
    "mroot": "{1}√{0}",
}


def shifted(before: str, text: str, *, up: bool) -> str:
    """Marks text that would read as something else on the line: 10 and a raised 4 is not 104."""
    word = text.strip()
    is_ordinal = before[-1:].isdigit() and _ORDINAL.fullmatch(word)
    is_needed = not is_ordinal if up else before[-1:].isdigit()
    if not (is_needed and any(map(str.isalnum, word))) or word.startswith("[") or word == "TM":
        return text
    return text.replace(word, ("^" if up else "_") + _grouped(word), 1)


def replace_office_equations(root: Any, make_run: Any) -> None:
    """`make_run` takes a text and returns the element that stands for it."""
    for name in ("oMathPara", "oMath"):
        for equation in list(root.iter(_MATH + name)):
            equation.getparent().replace(equation, make_run(_office(equation)))


def mathml(node: Any) -> str:
    if node.tag in ("annotation", "annotation-xml"):
        return ""
    parts = list(map(mathml, node))
    form = _MATHML.get(node.tag, "")
    if form and len(parts) == form.count("{"):
        return form.format(*map(_grouped, parts))
    text = (node.text or "").strip() + (" " if node.tag in ("mtr", "mtable") else "").join(parts)
    return f"√{_grouped(text)}" if node.tag == "msqrt" else text


def _office(node: Any) -> str:
    name = node.tag.rpartition("}")[2]
    if name == "t":
        return node.text or ""
    parts = [(each.tag.rpartition("}")[2], _office(each)) for each in node]
    named = {part: _grouped(text) for part, text in parts}
    texts = [text for part, text in parts if not part.endswith("Pr")]

    def sign(which: str, usual: str) -> str:
        given = node.find(f"{_MATH}{name}Pr/{_MATH}{which}")
        return usual if given is None else given.get(f"{_MATH}val", usual)

    if name in _OFFICE:
        return re.sub(r"\{(\w+)\}", lambda part: named.get(part[1], ""), _OFFICE[name])
    if name == "d":
        return sign("begChr", "(") + sign("sepChr", "|").join(texts) + sign("endChr", ")")
    if name == "nary":
        limits = (mark + named[p] for mark, p in (("_", "sub"), ("^", "sup")) if named.get(p))
        return f"{sign('chr', '∫')}{''.join(limits)} {dict(parts).get('e', '')}"
    if name in ("acc", "bar"):
        return "".join(texts) + sign("chr", "\u0302" if name == "acc" else "\u0305")
    return {"func": " ", "mr": ", ", "m": "; ", "eqArr": "; ", "oMathPara": "; "}.get(
        name, ""
    ).join(texts)


def _grouped(text: str) -> str:
    is_whole = _PLAIN.fullmatch(text) or re.fullmatch(r"\([^()]*\)|.?", text)
    return text if is_whole else f"({text})"
