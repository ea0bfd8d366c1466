"""Finds email addresses, phone numbers and keys in users' queries, by their structure alone."""

import re
from collections.abc import Iterator

KINDS = ("email", "phone", "key")

# One character stands for one, so that offsets hold for the text as it was typed.
_NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | str.maketrans(
    "\u3000\xa0‐‑‒–−", "  -----"
)
_LONG_VOWEL_AS_DASH = re.compile(r"(?<=\d)ー(?=\d)")
# A pattern starts only where a run of its characters starts, and never gives any back.
_KEY = r"""
    -----BEGIN[ A-Z]{0,20}PRIVATE\ KEY-----[\w\s+/=\\]*+(?:-----END[ A-Z]{0,32}-----)?
  | (?<![\w-])(?:
        (?=[\w-]{0,80}\d)
        (?:sk-|[sr]k_(?:live|test)_|whsec_|github_pat_|glpat-|xox[abeprs]-|pypi-Ag)[\w-]{16,}+
      | (?:gh[pousr]|hf|gsk|npm)_[A-Za-z0-9]{30,}+
      | (?:AKIA|ASIA)[A-Z0-9]{16}\b
      | AIza[\w-]{30,}+
      | eyJ[\w-]{8,}+\.[\w-]++\.[\w-]*+
    )
"""
_NAMED_KEY = r"""
    (?: \bBearer\ ++
      | (?:(?:api|access|secret|private)[ _-]?(?:key|キー)
          | token | secret | passw(?:or)?d | トークン | パスワード)
        ["']?\ ?(?:[:=は]|\bis\b)\ ?["'「]?
    )
    (?P<value>(?=[\w~+/.!@\#$%-]{0,40}\d)(?=[\w~+/.!@\#$%-]{0,40}[a-z])\w[\w~+/.!@\#$%-]{7,}+=*+)
"""
_URL_PASSWORD = r"://[^\s/:@]*+:(?P<value>[^\s/@]++)@"
_EMAIL = r"""
    (?<![\w.%+-])(?<!://)(?!git@)[.%+-]*+(?P<value>\w[\w.%+-]*+(?:'[\w.%+-]++)?+
    @(?!\dx\.)(?:[a-z0-9-]++\.(?=[a-z0-9]))++[a-z]{2,}+)(?!\w)
"""
_PHONE = r"""
    (?<![\w#+/=$])(?<![\w][-.])(?:(?<!\d,)|(?=[+(0]))(?:
        \+[1-9](?:[ .-]?\(\d{1,4}\))?(?:[ .-]?\d|[ .-]?\(\d{1,4}\)){7,14}    # international
      | (?:1[ .-])?(?:\([2-9]\d\d\)\ ?[2-9]\d\d[ .-]|[2-9]\d\d([.-])[2-9]\d\d\1)\d{4}  # NANP
      | (?P<national>(?:0[1-9]\d{0,3}[ -]|\(0[1-9]\d{0,3}\)\ ?)(?:\d{1,4}[ -]\d{3,4}|\d{6,8})
          | 0[1-9]\d{0,3}\(\d{1,4}\)\d{4} | 0[1-9](?:[ .]\d\d){4}
          | 0[5789]0\d{8} | 0120\d{6})
    )(?![\w]|[-.]\d)
"""
_FLAGS = re.ASCII | re.VERBOSE
_PATTERNS = (  # where two overlap, the first wins
    ("key", re.compile(_KEY, _FLAGS)),
    ("key", re.compile(_URL_PASSWORD, _FLAGS)),
    ("key", re.compile(_NAMED_KEY, _FLAGS | re.IGNORECASE)),
    ("email", re.compile(_EMAIL, _FLAGS | re.IGNORECASE)),
    ("phone", re.compile(_PHONE, _FLAGS)),
)


def kinds_in(text: str) -> list[str]:
    """Returns those of 'email', 'phone' and 'key' that the text holds, in that order."""
    found = {kind for _, _, kind in _spans(text)}
    return [kind for kind in KINDS if kind in found]


def masked(text: str) -> str:
    """Returns the text with [email], [phone] and [key] in the place of each."""
    parts, at = [], 0
    for start, end, kind in sorted(_spans(text)):
        parts += [text[at:start], f"[{kind}]"]
        at = end
    return "".join([*parts, text[at:]])


def _spans(text: str) -> Iterator[tuple[int, int, str]]:
    narrow = _LONG_VOWEL_AS_DASH.sub("-", text.translate(_NARROW))
    for kind, pattern in _PATTERNS:
        left = list(narrow)
        for match in pattern.finditer(narrow):
            if kind != "phone" or _is_dialable(match):
                start, end = match.span("value" if "value" in pattern.groupindex else 0)
                end = start + len(narrow[start:end].rstrip(". \n"))
                left[start:end] = "\0" * (end - start)
                yield start, end, kind
        narrow = "".join(left)


def _is_dialable(match: re.Match[str]) -> bool:
    digits = sum(map(str.isdigit, match[0]))
    is_amount = re.fullmatch(r"\+\d+\.\d+|\+\d{1,3}(?:[ .]\d{3})*[ .]000|\+\d{,9}", match[0])
    return digits in (10, 11) if match["national"] else not is_amount
