from django.core.files.storage import default_storage

from catalogues import builtin, movielens, storage
from catalogues.models import Catalogue
from core.errors import InputError
from core.jobs import Progress


def summary(catalogue: Catalogue) -> str:
    kind = "simulated ratings" if catalogue.has_simulated_ratings else "ratings"
    return (
        f"The catalogue {catalogue.name} has {catalogue.item_count:,} items and "
        f"{catalogue.rating_count:,} {kind} by {catalogue.user_count:,} users."
    )


def import_catalogue(
    progress: Progress, name: str, user_id: int, upload: str = "", file_name: str = ""
) -> str:
    """Import an uploaded MovieLens zip or, without one, the built-in films."""
    progress(0.1, "Reading the items and ratings")
    if upload:
        try:
            with default_storage.open(upload) as file:
                source = movielens.read_zip(file, file_name)
        except InputError:
            default_storage.delete(upload)
            raise
    else:
        source = builtin.read()
    progress(0.7, "Storing them")
    catalogue = storage.save(name, source, user_id)
    if upload:
        default_storage.delete(upload)
    return " ".join([summary(catalogue), *source.warnings])
