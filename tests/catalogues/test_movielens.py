import io
import zipfile

import numpy as np
import pytest
from django.core.files import File
from django.core.files.storage import default_storage

from catalogues import storage
from catalogues.models import Catalogue
from core import jobs
from core.errors import InputError
from core.models import Job

MOVIES = 'movieId,title,genres\n007,"Long Road, The (1999)",Drama|War\n8,Untitled,(no genres listed)\n'
RATINGS = "userId,movieId,rating,timestamp\nu1,007,4.5,100\nu2,007,2,200\nu2,8,1,300\n"


def zipped(movies=MOVIES, ratings=RATINGS, folder="ml/"):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(f"{folder}movies.csv", movies)
        archive.writestr(f"__MACOSX/{folder}._movies.csv", b"\x00")
        if ratings is not None:
            archive.writestr(f"{folder}ratings.csv", ratings)
    buffer.seek(0)
    return buffer


def test_a_folder_and_a_zip_give_the_same_catalogue(db, tmp_path):
    zipfile.ZipFile(zipped()).extractall(tmp_path)
    source = movielens.read_zip(zipped(), "ml.zip")
    assert [(item.key, item.title, item.attributes) for item in source.items] == [
        ("007", "The Long Road (1999)", {"genres": ["Drama", "War"], "year": 1999}),
        ("8", "Untitled", {"genres": []}),
    ]
    first = storage.save("ml", source)
    assert storage.save("ml", movielens.read_path(tmp_path)) == first
    stored = storage.load(first.pk).data.load_ratings()
    assert stored.matrix(2).toarray().tolist() == [[4.5, 0], [2, 1]]
    assert stored.times.tolist() == [100, 200, 300]


def test_numbers_and_spaces_as_other_tools_write_them_read_the_same():
    ratings = "userId;movieId;rating\nu1;007;4,5\nu2;007;2.0E+00\nu2;8.0;1\n"
    source = movielens.read_zip(zipped(MOVIES.replace(", The ", ",\xa0The\xa0"), ratings), "ml.zip")
    assert source.items[0].title == "The Long Road (1999)"
    assert source.ratings.matrix(2).toarray().tolist() == [[4.5, 0], [2, 1]]


def test_a_zip_uploaded_in_the_admin_is_imported_by_a_job_and_then_deleted(admin_client):
    waiting = admin_client.post("/admin/catalogues/", {"name": "ml", "file": File(zipped(), "ml.zip")})
    job = Job.objects.get()
    jobs.run(job.pk)
    assert "has 2 items and 3 ratings by 2 users" in admin_client.get(waiting.url, follow=True).text
    assert not default_storage.exists(job.arguments["upload"])


def test_changed_data_becomes_a_new_revision_and_leaves_the_old_one(db):
    old = storage.save("ml", movielens.read_zip(zipped(), "a.zip"))
    new = storage.save("ml", movielens.read_zip(zipped(ratings=RATINGS + "u3,8,5,1\n"), "b.zip"))
    assert list(Catalogue.objects.current()) == [new]
    assert (old.rating_count, new.rating_count, new.revision, old.items.count()) == (3, 4, 2, 2)


def test_rows_that_are_left_out_are_reported():
    source = movielens.read_zip(zipped(ratings=RATINGS + "u1,99,3,1\nu1,007,1,400\n"), "ml.zip")
    assert source.ratings.matrix(2).toarray().tolist() == [[1, 0], [2, 1]]
    assert "line 5, name a film that is not in movies.csv" in source.warnings[0]
    assert "line 2, are followed by another rating" in source.warnings[1]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (
            {"movies": MOVIES + "007,Again,Drama\n"},
            "movies.csv, line 4: the film id '007' is already on line 2",
        ),
        ({"movies": MOVIES + '9,"Open,Drama\n10,"Next",War\n'}, "line 4: .*quotation mark"),
        ({"ratings": RATINGS + "u3,8,good,1\n"}, "ratings.csv, line 5: the rating 'good' is not a number"),
        ({"ratings": RATINGS + "u3,8,45,1\n"}, "line 5: the rating 45 is outside"),
        ({"ratings": "userId,movieId,rating\n"}, "has no rating of any film"),
        ({"ratings": None}, "ml.zip holds no ratings.csv"),
    ],
)
def test_bad_files_are_refused_with_their_place(files, message):
    with pytest.raises(InputError, match=message):
        movielens.read_zip(zipped(**files), "ml.zip")


def test_a_zip_that_would_expand_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(movielens, "MAX_FILE_BYTES", 10)
    with pytest.raises(InputError, match="larger than the limit"):
        movielens.read_zip(zipped(), "ml.zip")


def test_ml_latest_small_has_its_known_figures(reference):
    source = movielens.read_path(reference / "data/ml-latest-small")
    counts = np.bincount(source.ratings.items, minlength=len(source.items))
    assert (len(source.items), len(source.ratings.user_keys), counts.sum()) == (9_742, 610, 100_836)
    assert source.ratings.values.mean() == pytest.approx(3.501557, abs=1e-6)
    assert [source.items[index].key for index in np.argsort(-counts)[:3]] == ["356", "318", "296"]
    assert ((counts == 0).sum(), sum(not item.attributes["genres"] for item in source.items)) == (18, 34)
    assert source.warnings == []


def test_the_built_in_catalogue_says_that_its_ratings_are_simulated(films):
    assert films.has_simulated_ratings
    assert "simulated ratings" in films.credit
    assert (
        len({item.title for item in films.items.all() if item.description and item.attributes["director"]})
        == 300
    )
