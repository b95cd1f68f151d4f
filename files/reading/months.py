"""The names of months and weekdays, in every language that is official somewhere."""

import pickle
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, lru_cache
from typing import Any

from babel import Locale, localedata
from babel.core import get_global
from django.utils.translation import gettext as _

from files.reading.errors import quoted, unreadable

# These agree with each other, and are tried first. The others are loaded only if needed.
COMMON_LANGUAGES = frozenset({"en", "fr", "es", "pt", "de"})
# Thai dates count their years from another era, so they would be read 543 years late.
UNREAD_LANGUAGES = frozenset({"th", "lo"})
OTHER_SPELLINGS = {"mrz": {"de": 3}}  # as Windows writes them
SHORTEST_ABBREVIATION = 3
# Words that stand between the parts of a date, as in "1st of May" and "15 de mayo de 2031".
FILLERS = frozenset(
    {"st", "nd", "rd", "th", "of", "at", "de", "del", "d", "er", "o", "a", "as", "las", "um"}
    | {"om", "kl", "r", "г", "года", "р", "року", "年", "月", "日"}
    | {unicodedata.normalize("NFKD", word) for word in ("년", "월", "일")}
)


def word_key(word: str) -> str:
    """A word without its capitals, accents and punctuation. Vowel signs, as in Hindi, stay."""
    return "".join(
        character
        for character in unicodedata.normalize("NFKD", word).casefold()
        if unicodedata.category(character)[0] in "LM" and not unicodedata.combining(character)
    )


def is_weekday(key: str) -> bool:
    return key in _names(COMMON_LANGUAGES, "days") or key in _names(_all_languages(), "days")


@lru_cache(maxsize=1000)
def month_by_language(key: str) -> Mapping[str, int]:
    """The month that a name stands for, in each language that has it."""
    if not key:
        return {}
    for find in (_by_name, _by_start_of_name):
        if found := find(key, COMMON_LANGUAGES) or find(key, _all_languages()):
            return found
    return OTHER_SPELLINGS.get(key, {})


def settle_months(cells: Mapping[str, tuple[int, str]], language: str) -> dict[str, int]:
    """The month of each name in a column. `cells` has a line and a cell for each name."""
    if language and language not in _all_languages():
        cause = _("There is no language called %(name)s.") % {"name": quoted(language)}
        raise unreadable(cause, "month_ambiguous", option="--month-language CODE")
    readings = {key: found for key in cells if (found := month_by_language(key))}
    uncommon = [set(found) for found in readings.values() if COMMON_LANGUAGES.isdisjoint(found)]
    fitting = {language} if language else set.intersection(*uncommon or [set()])
    months = {}
    for key, found in readings.items():
        found = {code: month for code, month in found.items() if code in fitting} or found
        if len(set(found.values())) > 1:
            line, cell = cells[key]
            named = [f"{Locale(code).english_name} ({code})" for code in sorted(found)]
            cause = _("Line %(line)d has %(cell)s, whose month differs between %(languages)s.")
            words = {"line": line, "cell": quoted(cell), "languages": ", ".join(named)}
            raise unreadable(cause % words, "month_ambiguous", option="--month-language CODE")
        months[key] = next(iter(found.values()))
    return months


def _by_name(key: str, languages: frozenset[str]) -> Mapping[str, int]:
    return _names(languages, "months").get(key, {})


def _by_start_of_name(key: str, languages: frozenset[str]) -> Mapping[str, int]:
    """For an abbreviation that is not the standard one. It must fit one month in its language."""
    months: dict[str, set[int]] = defaultdict(set)
    for name in _months_by_start(languages).get(key[:SHORTEST_ABBREVIATION], ()):
        if name.startswith(key):
            for language, month in _by_name(name, languages).items():
                months[language].add(month)
    return {language: min(some) for language, some in months.items() if len(some) == 1}


@cache
def _months_by_start(languages: frozenset[str]) -> Mapping[str, list[str]]:
    """So that a column of words that are no months does not search every name for each."""
    names = defaultdict(list)
    for name in _names(languages, "months"):
        names[name[:SHORTEST_ABBREVIATION]].append(name)
    return names


@cache
def _all_languages() -> frozenset[str]:
    official = {
        language.partition("_")[0]
        for languages in get_global("territory_languages").values()
        for language, about in languages.items()
        if about["official_status"] in ("official", "de_facto_official")
    }
    return frozenset((official | {"ca", "no"}) - UNREAD_LANGUAGES)


def _names(languages: frozenset[str], kind: str) -> Mapping[str, Mapping[str, int]]:
    return _calendars(languages)[kind]


@cache
def _calendars(languages: frozenset[str]) -> dict[str, dict[str, dict[str, int]]]:
    """For months and for weekdays: each name's number in each language."""
    names: dict[str, dict[str, dict[str, int]]] = {"months": {}, "days": {}}
    for locale in localedata.locale_identifiers():
        language = locale.partition("_")[0]
        if language in languages and (locale == language or languages != COMMON_LANGUAGES):
            # `Locale` would keep all the data of each of these hundreds of locales in memory.
            with open(localedata.resolve_locale_filename(locale), "rb") as file:  # noqa: PTH123
                data = pickle.load(file)
            for kind, found in names.items():
                for number, name in _spellings(data.get(kind, {}).values()):
                    words = [key for key in map(word_key, name.split()) if key not in FILLERS]
                    found.setdefault("".join(words), {}).setdefault(language, number)
    return names


def _spellings(contexts: Iterable[Any]) -> Iterator[tuple[int, str]]:
    for widths in contexts:
        for names in (widths.get("wide"), widths.get("abbreviated")):
            for number, name in names.items() if isinstance(names, dict) else ():
                if isinstance(name, str) and not any(map(str.isdigit, name)):
                    yield number, name
