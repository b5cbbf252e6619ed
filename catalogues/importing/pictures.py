"""Items' pictures. Addresses are kept as they are; files are redrawn as small JPEGs."""

import hashlib
import io
import re
from collections import defaultdict
from dataclasses import replace
from pathlib import PurePosixPath

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from catalogues.data import ItemData
from core.errors import InputError
from core.files.archives import Member

FOLDER = "pictures"
MAX_TOTAL_BYTES = 2**30

_MAX_BYTES = 20 * 2**20
_MAX_PIXELS = 50_000_000
_SIZE = (480, 640)
_ENDINGS = (".jpg", ".jpeg", ".png", ".webp", ".gif")
_ADDRESS = re.compile(r"https?://[^\s/]+/.{0,2000}", re.IGNORECASE)


def picture_files(members: list[Member]) -> list[Member]:
    return [member for member in members if member.file_name.lower().endswith(_ENDINGS)]


def attach(items: list[ItemData], files: list[Member]) -> tuple[list[ItemData], list[str]]:
    """Give each item its picture, and return the items with warnings.

    A file belongs to the item whose picture column names it, or else whose id is its name.
    """
    by_name = defaultdict[str, list[Member]](list)
    for member in files:
        for name in {member.file_name, PurePosixPath(member.file_name).stem}:
            by_name[name.casefold()].append(member)
    attached, stored, lost, faults = [], dict[str, str](), [], []
    for item in items:
        named = PurePosixPath(item.picture.replace("\\", "/")).name
        match by_name.get(named.casefold()) or by_name.get(item.key.casefold()):
            case [one, other, *_]:
                raise InputError(f"Both {one.name} and {other.name} could be the picture of item {item.key}.")
            case [member]:
                if member.name not in stored:
                    try:
                        stored[member.name] = _store(member)
                    except InputError as error:
                        stored[member.name] = ""
                        faults.append(str(error))
                picture = stored[member.name]
            case _:
                picture = item.picture if _ADDRESS.fullmatch(item.picture) else ""
                if picture != item.picture:
                    lost.append(item.picture)
        attached.append(replace(item, picture=picture))
    warnings = [f"{len(faults):,} picture(s) were left out. {' '.join(faults[:5])}"] if faults else []
    if lost:
        warnings.append(
            f"{len(lost):,} item(s) name a picture that is neither a web address nor among the files given, "
            f"such as {lost[0][:80]}. They get a plain cover."
        )
    if unused := [member.name for member in files if member.name not in stored]:
        warnings.append(f"{len(unused):,} picture(s) belong to no item, such as {unused[0]}.")
    return attached, warnings


def _store(member: Member) -> str:
    """Store a picture as a small JPEG, and return its name."""
    from PIL import Image, ImageOps  # the web process never needs it

    content, buffer = member.read(_MAX_BYTES), io.BytesIO()
    try:
        with Image.open(io.BytesIO(content), formats=["JPEG", "PNG", "WEBP", "GIF"]) as image:
            if image.width * image.height > _MAX_PIXELS:
                raise Image.DecompressionBombError
            image.draft("RGB", _SIZE)
            upright = ImageOps.exif_transpose(image).convert("RGBA")
    except Image.DecompressionBombError:
        raise InputError(f"{member.name} has more than {_MAX_PIXELS:,} pixels.") from None
    except (OSError, ValueError, SyntaxError) as error:
        raise InputError(f"{member.name} is not a readable JPEG, PNG, WebP or GIF picture.") from error
    upright.thumbnail(_SIZE)
    on_white = Image.alpha_composite(Image.new("RGBA", upright.size, "white"), upright)
    on_white.convert("RGB").save(buffer, "JPEG", quality=85)
    name = f"{hashlib.sha256(buffer.getvalue()).hexdigest()[:32]}.jpg"
    if not default_storage.exists(f"{FOLDER}/{name}"):
        default_storage.save(f"{FOLDER}/{name}", ContentFile(buffer.getvalue()))
    return name
