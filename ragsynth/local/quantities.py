"""A quantity is a value, a sign and a unit. Dates and times of day are quantities too."""

import calendar
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache

from ragsynth.local.unit_names import Unit, unit_names
from ragsynth.text.terms import number_spans

_PLAIN, _CLOCK, _DATE, _YEAR = (Unit(name, name) for name in ("plain", "clock", "date", "year"))
_ERAS = {"明治": 1868, "大正": 1912, "昭和": 1926, "平成": 1989, "令和": 2019}
_MONTHS = {calendar.month_abbr[number].lower(): number for number in range(1, 13)}
_MONTH = rf"(?P<name>{'|'.join(_MONTHS)})[a-z]{{0,6}}+\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_ERA_YEAR = rf"(?:(?P<era>{'|'.join(_ERAS)})(?P<of_era>\d\d?|元)"
_DATES = [
    re.compile(pattern, re.I)
    for pattern in (
        r"(?<!\d)(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)(?!\d)",
        rf"{_ERA_YEAR}|(?<!\d)(?P<year>\d{{4}}))年(?:(?P<month>\d\d?)月(?P<day>\d\d?)日)?",
        rf"\b{_MONTH} {_DAY},? (?P<year>\d{{4}})\b",
        rf"\b{_DAY} (?:of )?{_MONTH},? (?P<year>\d{{4}})\b",
    )
]
_CLOCKS = [
    re.compile(pattern, re.I)
    for pattern in (
        r"(?<![\d:.])(?P<hour>\d\d?)(?:[:.](?P<minute>\d\d))? ?(?P<half>[ap])(?:m\b|\.m\.?)",
        r"(?:午(?P<half>前|後))?(?<![\d:])(?P<hour>\d\d?)(?::|時(?!間))(?P<minute>\d\d|半|(?<=時))分?(?![\d:])",
        r"\b(?P<noon>noon|midday|midnight)\b|(?P<shogo>正午)",
    )
]
_MINUS = re.compile(r"(?:(?<![\w)%])(?<!\d )[-−▲△]|(?<=[ぁ-ん])[-−]|minus |マイナス|氷点下)\Z")
_SCALE = re.compile(r"(?:[mM]n?|[bB])\b")  # after an amount of money
_LONGEST_UNIT = 24
_NEAR = 0.025  # a conversion may be off by this share: 5 miles is 8 km, and 1 GB is 1,024 MB


@dataclass(frozen=True)
class Quantity:
    start: int
    text: str
    value: float
    unit: Unit

    @property
    def digits(self) -> str:
        return "".join(re.findall(r"\d", self.text)) or self.text

    def equals(self, other: "Quantity") -> bool:
        ours, theirs = self.unit, other.unit
        if {ours.category, theirs.category} & {"plain", "year"}:
            return self.value == other.value
        if ours.category != theirs.category or (ours.category == "money" and not self._same(other)):
            return False
        if ours.name == theirs.name:
            return self.value == other.value
        converted = (other.value * theirs.size + theirs.offset - ours.offset) / ours.size
        return abs(converted - self.value) <= max(_NEAR * abs(self.value), bool(ours.offset) / 2)

    def rounds(self, other: "Quantity") -> bool:
        """1.2 million rounds 1,234,567, and 3.1 rounds 3.14."""
        digits = len(f"{abs(self.value):f}".replace(".", "").strip("0"))
        is_rough = abs(self.value) >= 1000 or self.value % 1
        is_alike = self.unit == other.unit and self.unit.category not in ("year", "date", "clock")
        return bool(is_alike and is_rough) and float(f"{other.value:.{digits}g}") == self.value

    def alters(self, other: "Quantity") -> bool:
        """The digits are the same, but the sign, the currency or the unit is not."""
        kinds = {self.unit.category, other.unit.category}
        is_comparable = len(kinds) == 1 or kinds == {"money", "concentr"}
        return is_comparable and abs(self.value) == abs(other.value) and not self.equals(other)

    def _same(self, other: "Quantity") -> bool:
        codes = {self.unit.code, other.unit.code} - {None}
        return self.unit.name == other.unit.name and len(codes) <= 1


@lru_cache(4096)
def quantities_in(text: str) -> tuple[Quantity, ...]:
    """Offsets are into the text's NFKC form."""
    text = unicodedata.normalize("NFKC", text)
    found: list[Quantity] = []
    taken: set[int] = set()
    for each in (*_dates(text), *_clocks(text), *_amounts(text)):
        if taken.isdisjoint(span := range(each.start, each.start + len(each.text))):
            found.append(each)
            taken.update(span)
    return tuple(sorted(found, key=lambda each: each.start))


def restated(claim: str, known: Sequence[Quantity]) -> str:
    """Writes each of the claim's quantities as the source writes the same one: 5 pm as 17:00."""
    text = plain = unicodedata.normalize("NFKC", claim)
    for ours in reversed(quantities_in(claim)):
        same = [each for each in known if ours.equals(each) and _is_like(ours, each)]
        if same and all(each.digits != ours.digits for each in same):
            text = text[: ours.start] + same[0].text + text[ours.start + len(ours.text) :]
    return claim if text == plain else text


def _is_like(ours: Quantity, theirs: Quantity) -> bool:
    return ours.unit.category == theirs.unit.category


def _dates(text: str) -> Iterator[Quantity]:
    for match in (match for pattern in _DATES for match in pattern.finditer(text)):
        part = match.groupdict()
        year = int(part["year"] or _ERAS[part["era"]] - 1 + int(part["of_era"].replace("元", "1")))
        month = _MONTHS[part["name"].lower()] if "name" in part else int(part["month"] or 0)
        if not month:
            yield Quantity(match.start(), match[0], year, _YEAR)
        elif month <= 12:
            yield Quantity(
                match.start(), match[0], year * 1e4 + month * 100 + int(part["day"]), _DATE
            )


def _clocks(text: str) -> Iterator[Quantity]:
    for match in (match for pattern in _CLOCKS for match in pattern.finditer(text)):
        part = match.groupdict()
        hour = int(part.get("hour") or (0 if match[0].lower() == "midnight" else 12))
        minute = int((part.get("minute") or "0").replace("半", "30"))
        if half := part.get("half"):
            hour = hour % 12 + 12 * (half in "pP後")
        if hour <= 24 and minute < 60:
            yield Quantity(match.start(), match[0], hour % 24 * 60 + minute, _CLOCK)


def _amounts(text: str) -> Iterator[Quantity]:
    for (start, end), number in number_spans(text):
        if re.search(r"[A-Za-z]-?\Z", text[max(0, start - 2) : start]) and not _money(text, start):
            continue  # a part of a name, such as KB-2210
        if re.match(r"\(\w\)", text[end : end + 3]):
            continue  # a section of a law, such as 401(k)
        value, unit = float(number), _PLAIN
        if before := _money(text, start):
            start, unit = before
            if scale := _SCALE.match(text, end):
                value, end = value * (1e9 if scale[0] in "bB" else 1e6), scale.end()
        elif after := _unit_after(text, end):
            end, unit = after
        elif text[start:end].lower() in ("one", "a"):
            continue
        elif len(text[start:end]) == 4 and 1500 <= value < 2200:
            unit = _YEAR
        if minus := _MINUS.search(text, max(0, start - 6), start):
            start, value = minus.start(), -value
        yield Quantity(start, text[start:end], value, unit)


def _money(text: str, start: int) -> tuple[int, Unit] | None:
    """Finds a currency's symbol or code that stands before a number."""
    end = start - (text[start - 1 : start] == " ")
    for at in range(max(0, end - 3), end):
        unit, name = unit_names().get(text[at:end]), text[at:end]
        is_symbol = not name.isalpha() or (name.isupper() and not text[at - 1 : at].isalpha())
        if unit and unit.category == "money" and is_symbol:
            return at, unit
    return None


def _unit_after(text: str, end: int) -> tuple[int, Unit] | None:
    start = end + (text[end : end + 1] in (" ", "-"))
    for stop in range(min(len(text), start + _LONGEST_UNIT), start, -1):
        name = text[start:stop]
        goes_on = name[-1].isascii() and re.match(r"[A-Za-z0-9']", text[stop : stop + 1])
        unit = unit_names().get(name) or _in_any_case().get(name.lower())
        # The 1990s are no seconds.
        if unit and not (goes_on and name[-1].isalpha()) and text[end - 1 : stop] != "0s":
            return stop, unit
    return None


@cache
def _in_any_case() -> dict[str, Unit]:
    """Holds 'gb' and 'Euros', but no currency's code: 'ALL' and 'TRY' are words."""
    names = sorted(unit_names().items(), key=lambda item: item[0].isupper())
    return {n.lower(): unit for n, unit in names if len(n) > 1 and n != unit.code}
