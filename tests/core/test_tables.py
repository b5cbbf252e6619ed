import pytest

from core.errors import InputError
from core.tables import Table

COLUMNS = {"id": ["item_id"], "title": ["title"]}
ROWS = [["007", "Amélie, or not"], ["8", 'The "Thing"']]
CLEAN = 'item_id,title\n007,"Amélie, or not"\n8,"The ""Thing"""\n'


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.replace("item_id,title", "Item ID, TITLE").encode(),
        f"My films,\n\n{CLEAN}\n,\n".encode(),
        'title;note;item_id\nAmélie, or not;;007\n"The ""Thing""";x;8'.encode(),
    ],
)
def test_a_file_as_people_save_it_reads_like_the_clean_one(content):
    assert [cells for _, cells in Table(content, "f.csv", COLUMNS)] == ROWS


def test_line_numbers_count_title_rows_empty_rows_and_line_breaks_in_cells():
    table = Table(b'Title\nitem_id,title\n1,"a\nb"\n\n2,c\n', "f.csv", COLUMNS)
    assert [line for line, _ in table] == [3, 6]


def test_a_guessed_encoding_is_reported():
    assert "Windows-1252" in Table(CLEAN.encode("cp1252"), "f.csv", COLUMNS).warnings[0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "f.csv, line 1: no header row with the columns item_id, title"),
        (b"item_id,title,Title\n", "line 1: more than one column could be the title"),
        (b"item_id,title\n1,a\n2,b,c\n", "line 3: the row has 3 cells where the header has 2"),
        (b"item_id,title\n1\n", "line 2: the row has 1 cells"),
        (b"PK\x03\x04\x00\x00", "f.csv is not a text file"),
    ],
)
def test_errors_name_the_file_the_line_and_the_cause(content, message):
    with pytest.raises(InputError, match=message):
        list(Table(content, "f.csv", COLUMNS))
