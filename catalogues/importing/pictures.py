"""Items' pictures. Addresses are kept as they are; files are redrawn as small JPEGs."""

import hashlib
import io
import re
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


def among(members: list[Member]) -> list[Member]:
    return [member for member in members if member.file_name.lower().endswith(_ENDINGS)]


def attach(items: list[ItemData], files: list[Member]) -> tuple[list[ItemData], list[str]]:
    """A file belongs to the item whose picture column names it, or else whose id is its name."""
    by_name: dict[str, list[Member]] = {}
    for member in files:
        for name in {member.file_name, PurePosixPath(member.file_name).stem}:
            by_name.setdefault(name.casefold(), []).append(member)
    attached, stored, lost, faults = [], dict[str, str](), [], []
    for item in items:
        named = PurePosixPath(item.picture.replace("\\", "/")).name
        found = by_name.get(named.casefold()) or by_name.get(item.key.casefold(), [])
        if len(found) > 1:
            raise InputError(
                f"Both {found[0].name} and {found[1].name} could be the picture of item {item.key}."
            )
        if found:
            if found[0].name not in stored:
                try:
                    stored[found[0].name] = _store(found[0])
                except InputError as error:
                    stored[found[0].name] = ""
                    faults.append(str(error))
            picture = stored[found[0].name]
        else:
            picture = item.picture if _ADDRESS.fullmatch(item.picture) else ""
            lost += [item.picture] if picture != item.picture else []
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
