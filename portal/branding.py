"""The ISP's own look: its colour and its logo."""

from io import BytesIO
from typing import IO

from django.utils.translation import gettext as _

from core.errors import Invalid
from tenants.models import Tenant

DEFAULT_COLOUR = "#0f766e"
LOGO_FORMATS = ("PNG", "JPEG", "WEBP", "GIF")  # not SVG, which can hold scripts
LOGO_SIZE = (224, 88)  # twice what is shown. With 256 colours it is at most 22 KB
MAX_LOGO_PIXELS = 16_000_000
# Above this relative luminance (WCAG 2), black has more contrast with a colour than white has.
LIGHT = 0.179


def colours(tenant: Tenant) -> tuple[str, str]:
    """The brand's colour, and that of text on it."""
    brand = tenant.brand_colour or DEFAULT_COLOUR
    red, green, blue = (_linear(part / 255) for part in bytes.fromhex(brand[1:]))
    return brand, "#000" if 0.2126 * red + 0.7152 * green + 0.0722 * blue > LIGHT else "#fff"


def _linear(part: float) -> float:
    return part / 12.92 if part <= 0.04045 else float(((part + 0.055) / 1.055) ** 2.4)


def shrink_logo(file: IO[bytes]) -> bytes:
    """A small PNG, drawn afresh, so that nothing else in the upload reaches a subscriber."""
    from PIL import Image, ImageOps  # only the process that takes an upload pays for it

    try:
        image: Image.Image = Image.open(file, formats=LOGO_FORMATS)
        if image.width * image.height > MAX_LOGO_PIXELS:
            raise Image.DecompressionBombError
        image = ImageOps.exif_transpose(image).convert("RGBA")
    except Image.DecompressionBombError:
        raise Invalid.field("logo", _("Use a picture of at most 16 megapixels.")) from None
    except (OSError, ValueError, SyntaxError):
        raise Invalid.field("logo", _("Use a PNG, JPEG, WebP or GIF picture.")) from None
    image.thumbnail(LOGO_SIZE)
    image.info.clear()
    image.quantize().save(png := BytesIO(), "PNG", optimize=True)
    return png.getvalue()
