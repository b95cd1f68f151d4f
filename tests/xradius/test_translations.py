"""Every message is translated, with its placeholders, and the compiled catalogues are current."""

import gettext
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from babel.messages.pofile import read_po

from tests.support.node import ROOT

pytestmark = pytest.mark.only_on("sqlite")

CATALOGUES = sorted(
    path.relative_to(ROOT)
    for app in ("notices", "portal", "xradius")
    for path in (ROOT / app).rglob("*.po")
)
PLACEHOLDER = re.compile(r"%(?:\(\w+\))?[0-9.]*[sdf]|\{\w+\}|</?[a-z]+")
each_catalogue = pytest.mark.parametrize("path", CATALOGUES, ids=str)


def messages(path):
    with path.open("rb") as file:
        return [message for message in read_po(file) if message.id]


def forms(text):
    return list(text) if isinstance(text, tuple | list) else [text]


def keeps_placeholders(message):
    wanted = sorted(PLACEHOLDER.findall(forms(message.id)[-1]))
    found = [sorted(PLACEHOLDER.findall(form)) for form in forms(message.string)]
    # "One day" and "two days" may spell their number out, but the last form never does.
    return found[-1] == wanted and all(set(form) <= set(wanted) for form in found)


@pytest.mark.needs("make", "xgettext")
def test_the_catalogues_have_every_message_of_the_source(tmp_path):
    copy = tmp_path / "checkout"
    shutil.copytree(ROOT, copy, ignore=shutil.ignore_patterns(".*", "*data", "fonts", "tests"))
    make = ["make", "--assume-old=.venv/running", "messages", f"BIN={Path(sys.executable).parent}"]
    subprocess.run(make, cwd=copy, check=True, capture_output=True)

    assert sorted(path.relative_to(copy) for path in copy.rglob("*.po")) == CATALOGUES
    for path in CATALOGUES:
        kept, extracted = ({m.id for m in messages(root / path)} for root in (ROOT, copy))
        assert kept == extracted, f"{path} is out of date. Run `make messages`."


@each_catalogue
def test_no_message_is_left_untranslated(path):
    assert [m.id for m in messages(ROOT / path) if m.fuzzy or not all(forms(m.string))] == []


@each_catalogue
def test_no_placeholder_is_changed(path):
    assert [m.id for m in messages(ROOT / path) if not keeps_placeholders(m)] == []


@each_catalogue
def test_the_compiled_catalogue_is_current(path):
    with (ROOT / path).with_suffix(".mo").open("rb") as file:
        compiled = gettext.GNUTranslations(file)

    for message in messages(ROOT / path):
        prefix = f"{message.context}\x04" if message.context else ""
        if message.pluralizable:
            assert compiled.ngettext(prefix + message.id[0], "", 1) in message.string
        else:
            assert compiled.gettext(prefix + message.id) == message.string
