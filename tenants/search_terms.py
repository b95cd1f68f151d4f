"""Reads what was typed in a search box as terms, each of which a match must hold."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import phonenumbers
from django.db.models import Q

from core.text import fold_for_search
from tenants.phones import MIN_DIGITS, national_digits, phone_digits

MAX_TERMS = 12

_DIGIT_GROUPS = re.compile(r"(?<!\S)[(+]*[0-9][0-9 ().\-‐-―]*(?!\S)")
_AROUND_WORDS = '.:!?()"“”«»<>'


@dataclass(frozen=True, slots=True)
class SearchTerm:
    """A word or a number. A text holds it in one of its `spellings`, or as a phone's beginning."""

    spellings: tuple[str, ...]
    phone_start: str = ""  # without any country code or trunk zero
    country_code: str = ""  # as a regular expression

    @property
    def phone_pattern(self) -> str:
        # A whole number has seven digits or more, which one group of a spaced number lacks.
        return f"(^|[^0-9])(?=[0-9]{{7}})(00)?({self.country_code})?0?{self.phone_start}"

    def filter(self) -> Q:
        found = Q(*[Q(search_text__contains=each) for each in self.spellings], _connector=Q.OR)
        if self.phone_start:  # the plain test is much quicker, and spares most rows the pattern
            found |= Q(search_text__contains=self.phone_start) & Q(
                search_text__regex=self.phone_pattern
            )
        return found

    def is_in(self, folded: str) -> bool:
        return any(each in folded for each in self.spellings) or bool(
            self.phone_start and re.search(self.phone_pattern, folded)
        )


def search_terms(typed: str, country: str) -> list[SearchTerm]:
    """Words come first, since they are the cheaper to test. A phone's groups are one term."""
    numbers: list[SearchTerm] = []

    def take_phone(found: re.Match[str]) -> str:
        if not phone_digits(found[0]):
            return found[0]
        numbers.append(_number_term(found[0].strip(), country))
        return " "

    rest = _DIGIT_GROUPS.sub(take_phone, re.sub("[,;،؛]", " ", fold_for_search(typed)))
    words = [bare for word in rest.split() if (bare := word.strip(_AROUND_WORDS))]
    is_number = re.compile(r"\+?[0-9]+").fullmatch
    numbers += [_number_term(word, country) for word in words if is_number(word)]
    return [*(SearchTerm((word,)) for word in words if not is_number(word)), *numbers][:MAX_TERMS]


def terms_filter(terms: Sequence[SearchTerm]) -> Q:
    """The rows whose `search_text` holds every term. With no terms, there are none."""
    return Q(*[term.filter() for term in terms]) if terms else Q(pk__in=[])


def fits_terms(terms: Sequence[SearchTerm], text: str) -> bool:
    folded = fold_for_search(text)
    return bool(terms) and all(term.is_in(folded) for term in terms)


def _number_term(typed: str, country: str) -> SearchTerm:
    digits = re.sub("[^0-9]", "", typed)
    spellings = tuple(dict.fromkeys([typed, digits]))
    national = national_digits(typed, country)
    if len(national) >= MIN_DIGITS:
        return SearchTerm((*spellings, national))
    # So few digits are in many strangers' numbers, so these must be how the number begins.
    code = str(phonenumbers.country_code_for_region(country)) if country else "[1-9][0-9]{0,2}"
    if start := re.fullmatch(f"(?:0|(?:00)?{code if country else '(?!)'})([1-9][0-9]+)", digits):
        return SearchTerm(spellings, start[1], code)
    return SearchTerm(spellings)
