"""Units and currencies: their English and Japanese names from CLDR, and their sizes from pint."""

import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

from ragsynth.text.words import STOP_WORDS

# CLDR's ids, by category.
_MEASURES = {
    "length": "nanometer micrometer millimeter centimeter meter kilometer inch foot yard mile",
    "mass": "microgram milligram gram kilogram tonne ounce pound",
    "volume": "milliliter centiliter deciliter liter gallon teaspoon tablespoon cup",
    "duration": "millisecond second minute hour day week month year",
    "temperature": "celsius fahrenheit",
    "digital": "byte kilobyte megabyte gigabyte terabyte kilobit megabit gigabit",
    "area": "square-meter square-kilometer square-foot square-mile hectare acre",
    "speed": "kilometer-per-hour mile-per-hour meter-per-second",
    "power": "milliwatt watt kilowatt megawatt gigawatt",
    "energy": "joule kilojoule kilocalorie kilowatt-hour",
    "frequency": "hertz kilohertz megahertz gigahertz",
    "electric": "volt",
    "concentr": "percent",
}
_LENGTHS: tuple[Literal["long", "short"], ...] = ("long", "short")


@dataclass(frozen=True)
class Unit:
    category: str
    name: str  # for money, the word that several currencies may share, such as 'dollar'
    size: float = 1.0  # in the category's base unit
    offset: float = 0.0
    code: str | None = None  # of a currency, where the text tells it


@cache
def unit_names() -> dict[str, Unit]:
    """Returns each way to write a unit after a number. A currency may also stand before it."""
    found = dict(_currencies()) | dict(_measures())
    return {
        unicodedata.normalize("NFKC", name): unit
        for name, unit in found.items()
        if name and name not in STOP_WORDS - {"m", "s"}
    }


def _measures() -> Iterator[tuple[str, Unit]]:
    from babel.units import format_unit
    from pint import UnitRegistry

    registry: Any = UnitRegistry()
    for category, names in _MEASURES.items():
        for name in names.split():
            theirs = registry.Unit(
                name.replace("-per-", "/").replace("square-", "square ").replace("-", "_")
            )
            zero, one = (registry.Quantity(n, theirs).to_base_units().magnitude for n in (0, 1))
            unit = Unit(category, name, one - zero, zero)
            if category in ("duration", "mass") and name != "year":  # h, s, t
                yield f"{theirs:~}", unit
            for locale in ("en", "en_GB", "ja"):
                for length in _LENGTHS:
                    for count in (1, 2):
                        text = format_unit(count, f"{category}-{name}", length, locale=locale)
                        before, _, after = text.partition(str(count))
                        yield "" if before else after.strip(), unit
            if name == "month":  # the small ke has several spellings
                yield from ((f"{ke}月", unit) for ke in "ヶケカヵ箇")


def _currencies() -> Iterator[tuple[str, Unit]]:
    from babel.numbers import get_currency_name, get_currency_symbol, list_currencies

    for code in sorted(list_currencies()):
        word = get_currency_name(code, 1, "en").split()[-1].lower()
        exact, family = Unit("money", word, code=code), Unit("money", word)
        yield code, exact
        if (symbol := get_currency_symbol(code, "en")) != code and len(symbol) <= 3:
            yield symbol, exact if len(symbol) > 1 else family
            yield from ((get_currency_name(code, n, "en"), exact) for n in (1, 2))
            yield from ((get_currency_name(code, n, "en").split()[-1], family) for n in (1, 2))
            japanese = get_currency_name(code, 2, "ja")
            yield japanese, exact
            if japanese.endswith(("ドル", "ポンド", "ウォン")):
                yield japanese[-2:] if "ドル" in japanese else japanese[-3:], family
    yield "US$", Unit("money", "dollar", code="USD")
