"""Keeps typed text, numbers and units in order on every right-to-left page.

It adds markup rather than Unicode's marks, so that what is copied from a page is what was typed.
"""

import re
from collections.abc import Callable
from html import escape, unescape

from django.http import HttpRequest, HttpResponse

from core.direction import split_runs

_RIGHT_TO_LEFT_PAGE = re.compile(rb'\s*<!doctype html>\s*<html [^>]*dir="rtl"', re.IGNORECASE)
_ATTRIBUTES = r"""(?:"[^"]*"|'[^']*'|[^'">])*"""
# Every page is ours, so a `<` that is not markup has been escaped.
_PIECE = re.compile(
    rf"<(?P<verbatim>script|style|textarea|pre|svg)\b.*?</(?P=verbatim)>|<!--.*?-->"
    rf"|(?P<opening><(?:option|title)\b{_ATTRIBUTES}>)(?P<plain>[^<]*)"
    rf"|<{_ATTRIBUTES}>|(?P<text>[^<]+)",
    re.DOTALL,
)


def order_right_to_left_pages(
    get_response: Callable[[HttpRequest], HttpResponse],
) -> Callable[[HttpRequest], HttpResponse]:
    def handle(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        is_page = not response.streaming and "text/html" in response.get("Content-Type", "")
        if is_page and _RIGHT_TO_LEFT_PAGE.match(response.content):
            response.content = _PIECE.sub(_ordered_piece, response.content.decode())
        return response

    return handle


def _ordered_piece(piece: re.Match[str]) -> str:
    if piece["opening"]:  # these take no markup, and their text cannot be selected
        isolate = "\N{LEFT-TO-RIGHT ISOLATE}{}\N{POP DIRECTIONAL ISOLATE}"
        return piece["opening"] + "".join(_wrapped_runs(piece["plain"], isolate))
    if not piece["text"] or piece["text"].isspace():
        return piece[0]
    runs = _wrapped_runs(piece["text"], '<bdo dir="ltr">{}</bdo>')
    # One element around several, or a flex or grid parent would lay each out by itself.
    is_several = sum(not run.isspace() for run in runs) > 1
    return f"<span>{''.join(runs)}</span>" if is_several else "".join(runs)


def _wrapped_runs(markup: str, wrapper: str) -> list[str]:
    return [
        wrapper.format(escape(run.text)) if run.is_left_to_right else escape(run.text)
        for run in split_runs(unescape(markup))
    ]
