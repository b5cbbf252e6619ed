"""Serve the pictures of items."""

from django.core.files.storage import default_storage
from django.http import FileResponse, Http404, HttpRequest
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_safe

from catalogues.importing import pictures


@require_safe
@cache_control(max_age=365 * 24 * 3600, immutable=True)
def picture(request: HttpRequest, name: str) -> FileResponse:
    """Serve a picture to anybody, as testers have no account. Its name is a hash, so it cannot be guessed."""
    try:
        return FileResponse(default_storage.open(f"{pictures.FOLDER}/{name}"), content_type="image/jpeg")
    except FileNotFoundError:
        raise Http404 from None
