"""The words and signs that a spreadsheet's number format sets around a number."""

import re

_TOKEN = re.compile(r'"[^"]*"|\\.|\[[^\][]*\]|[_*].|General|[Ee][+-]|.', re.DOTALL)
_DIGITS = ("0", "#", "?", "General")
_CURRENCY = re.compile(r"\[\$([^-\]]*)")
_CONDITION = re.compile(r"\[(<=|>=|<>|[<>=])(-?[\d.]+)\]")


def with_units(value: float, form: str) -> str:
    """Returns `3 days` for 3 under `0 "days"`. No digit is rounded away, and none is grouped."""
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(form):
        sections.append([]) if token == ";" else sections[-1].append(token)
    tokens = _section(value, sections[:3])
    places = [at for at, token in enumerate(tokens) if token in _DIGITS]
    if not places:
        said = _literals(tokens).strip()
        return said if any(map(str.isalnum, said)) else f"{value:.15g}"
    before, digits, after = (
        tokens[: places[0]],
        tokens[places[0] : places[-1] + 1],
        tokens[places[-1] + 1 :],
    )
    # Each comma after the last digit divides by a thousand, as in `0.0,, "million"`.
    value = value * 100 ** tokens.count("%") / 1000 ** after.count(",")
    number = f"{abs(value):.{12 if '%' in tokens else 15}g}"
    between = [token for token in digits if token not in (*_DIGITS, ",", ".", "/", " ", "E+", "E-")]
    if set(digits) == {"0"} or (between and number.isdecimal() and "." not in digits):
        number = _spread(number, digits)  # a code such as 007 or 123-4567
    text = f"{_literals(before)}{number}{_literals(after)}".strip()
    return f"-{text}" if value < 0 else text


def _section(value: float, sections: list[list[str]]) -> list[str]:
    for tokens in sections:
        if condition := _CONDITION.search("".join(tokens)):
            sign, limit = condition[1], float(condition[2])
            if ("<" if value < limit else ">" if value > limit else "=") in sign:
                return tokens
        elif tokens is not sections[0] and _CONDITION.search("".join(sections[0])):
            return tokens
    # The section for negative numbers only has another way to show the sign.
    return sections[2] if value == 0 and len(sections) > 2 else sections[0]


def _spread(number: str, digits: list[str]) -> str:
    left, parts = list(number), []
    for token in reversed(digits):
        if token in _DIGITS:
            parts.append(left.pop() if left else token.strip("#?"))
        else:
            parts.append(_literals([token]))
    return "".join([*left, *reversed(parts)])


def _literals(tokens: list[str]) -> str:
    def shown(token: str) -> str:
        if token.startswith("["):
            return currency[1] if (currency := _CURRENCY.match(token)) else ""
        if token[0] in '"\\':
            return token[1:-1] if token[0] == '"' else token[1:]
        return "" if token[0] in "_*,.@" else token

    return "".join(map(shown, tokens))
