"""An A4 document that draws users' text as it was typed, in whatever script."""

import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import Any, cast

from django.utils.translation import get_language_bidi
from fontTools.unicodedata import script_extension, script_name  # type: ignore[import-untyped]
from fpdf import FPDF
from fpdf.bidi import auto_detect_base_direction
from fpdf.enums import TextDirection
from fpdf.fonts import TTFFont
from fpdf.line_break import Fragment

from core.direction import has_right_to_left, split_runs

FONTS = Path(__file__).parent / "fonts"
EAST_ASIAN_FONT = FONTS / "WenQuanYiMicroHei.ttf"  # Chinese, Japanese and Korean
INK = 20
FAINT = 100
RULE = 190
SMALLEST_PT = 6


class PdfSheet(FPDF):
    """Lengths are millimetres from the top left corner, and type sizes are points.

    `write_cell` and `write_lines` measure from the right edge in a right-to-left language.
    """

    def __init__(self, title: str) -> None:
        super().__init__(format="A4")
        self.is_mirrored = get_language_bidi()
        self.set_title(title)
        self.alias_nb_pages("")  # or "{nb}" in a name would become the page count
        self.add_font("sans", "", FONTS / "NotoSans-Regular.ttf")
        self.add_font("sans", "B", FONTS / "NotoSans-Bold.ttf")
        self.set_text_shaping(True)
        self.set_draw_color(RULE)
        self.c_margin = 0
        self.single_resources_object = True  # so a pasted recording finds its fonts on any page
        self._further_fonts: dict[str, TTFFont] = {}

    def pen(self, size_pt: float, *, bold: bool = False, shade: int = INK) -> None:
        self.set_font("sans", "B" if bold else "", size_pt)
        self.set_text_color(shade)

    def write_cell(
        self,
        text: str,
        x: float,
        width: float,
        height: float,
        *,
        at_end: bool = False,
        border: str = "",
    ) -> None:
        """Draw one line in a box at the pen's height, and leave the pen at that height."""
        self.set_x(self.w - x - width if self.is_mirrored else x)
        align = "L" if at_end == self.is_mirrored else "R"
        self.cell(width, height, self.printable(text), border=border or 0, align=align)

    def write_lines(self, text: str, x: float, width: float, leading: float) -> None:
        """Wrap text in a column, and leave the pen below it."""
        for line in text.splitlines():  # one by one, since each has its own direction
            self.set_x(self.w - x - width if self.is_mirrored else x)
            align = "R" if self.is_mirrored else "L"
            self.multi_cell(width, leading, self.printable(line), align=align, new_y="NEXT")

    def _preload_bidirectional_text(
        self, text: str, *args: Any, **options: Any
    ) -> Sequence[Fragment]:
        """fpdf2 splits all text here. It has no public way to be told the direction of a part."""
        starts_at_right = auto_detect_base_direction(text) == TextDirection.RTL
        if not starts_at_right and not (self.is_mirrored and has_right_to_left(text)):
            return super()._preload_bidirectional_text(text, *args, **options)
        assert self.text_shaping
        self.text_shaping["paragraph_direction"] = TextDirection.RTL
        fragments: list[Fragment] = []
        for run in split_runs(text):
            direction = TextDirection.LTR if run.is_left_to_right else TextDirection.RTL
            self.text_shaping["fragment_direction"] = direction
            fragments += self._preload_font_styles(run.text, False)
        return fragments

    def printable(self, line: str) -> str:
        """The line without stray spaces, and with the fonts that it needs loaded.

        A character that no font has is spelled out, as in "[U+1F4E1]", so that none vanishes.
        """
        return "".join(map(self._drawable, " ".join(line.split())))

    def _drawable(self, character: str) -> str:
        code = ord(character)
        if code in cast(TTFFont, self.current_font).cmap or code in self._font_for(character).cmap:
            return character
        is_invisible = unicodedata.category(character) == "Cf" or 0xFE00 <= code <= 0xFE0F
        return "" if is_invisible else f"[U+{code:04X}]"

    def _font_for(self, character: str) -> TTFFont:
        """The font of the character's script. Each is loaded on first use, since some are large."""
        scripts = sorted(map(script_name, script_extension(character)))
        paths = (path for name in scripts for path in FONTS.glob(f"Noto*{name}.ttf"))
        path = next(paths, EAST_ASIAN_FONT)
        family = path.stem.lower()
        if family not in self._further_fonts:
            self.add_font(family, "", path)
            self._further_fonts[family] = cast(TTFFont, self.fonts[family])
            self.set_fallback_fonts(list(self._further_fonts), exact_match=False)
        return self._further_fonts[family]

    def unshaped_width(self, text: str) -> float:
        """The width of a line that the `text` method draws, which does not shape it."""
        widths = cast(TTFFont, self.current_font).cw
        return float(sum(widths[ord(character)] for character in text) * self.font_size / 1000)

    def fit(self, text: str, width: float) -> str:
        """Shrink the pen until the text fits one line, and cut the text if that is not enough."""
        text = self.printable(text)
        while self.get_string_width(text) > width:
            if self.font_size_pt > SMALLEST_PT:
                self.set_font_size(self.font_size_pt - 0.5)
            else:
                text = text[:-2] + "…"
        return text

    # fpdf2 cannot repeat a drawing, and takes longer over one rectangle than these methods take
    # over a QR code. They write the PDF's operators themselves.

    def start_recording(self) -> int:
        self.current_font_is_set_on_page = False  # the recording must name its own font
        return len(self._operators())

    def stop_recording(self, start: int) -> str:
        """Take what was drawn since `start` off the page, and return it for `paste`."""
        recording = self._operators()[start:].decode("latin-1")
        del self._operators()[start:]
        self.current_font_is_set_on_page = False
        return recording

    def paste(self, recording: str, x: float, y: float) -> None:
        """Draw a recording, moved by x and y."""
        self._out(f"q 1 0 0 1 {x * self.k:.2f} {-y * self.k:.2f} cm\n{recording}Q")

    def fill_runs(self, runs: list[tuple[int, int, int]], x: float, y: float, unit: float) -> None:
        """Blacken each (column, row, length) of a grid, as one shape so that no seams show."""
        scale = unit * self.k
        grid = f"{scale:.4f} 0 0 {-scale:.4f} {x * self.k:.2f} {(self.h - y) * self.k:.2f} cm"
        shape = " ".join(f"{column} {row} {length} 1 re" for column, row, length in runs)
        self._out(f"q 0 g {grid} {shape} f Q")

    def _operators(self) -> bytearray:
        return cast(bytearray, self.pages[self.page].contents)
