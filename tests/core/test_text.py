"""Decoding files as people save them."""

import pytest

from core.errors import InputError
from core.files.text import decode

TITLES = [
    ("Windows-1250", "Doporučení byla většinou dobrá, ale některé filmy už jsem viděl.|Nevím, těžko říct."),
    (
        "Windows-1250",
        "Pelíšky|Obecná škola|Ostře sledované vlaky|Tři oříšky pro Popelku|Vesničko má středisková|"
        "Hoří, má panenko|Účastníci zájezdu|Na samotě u lesa|Marečku, podejte mi pero|Želary|Šakalí léta|"
        "Musíme si pomáhat|Kolja|Spalovač mrtvol|Démanty noci|Limonádový Joe",
    ),
    ("Windows-1250", "Popiół i diament|Człowiek z żelaza|Nóż w wodzie|Dzień świra|Miś|Pociąg|Boże Ciało"),
    ("Windows-1251", "Летят журавли|Бриллиантовая рука|Москва слезам не верит|Ирония судьбы"),
    ("Windows-1252", "La Cité des enfants perdus|À bout de souffle|La Règle du jeu|Le Goût des autres"),
    ("Windows-1252", "Die Brücke|Der Himmel über Berlin|Die Fälscher|Das weiße Band"),
    ("Windows-1252", "As recomendações foram ótimas|Não gostei|Você podia mostrar mais ação|É razoável"),
    ("KOI8-R", "Летят журавли|Бриллиантовая рука|Москва слезам не верит|Ирония судьбы"),
    ("Windows-1254", "Öneriler iyiydi.|Açıklamayı beğendim.|İkinci liste başarılıydı."),  # noqa: RUF001
    *(("Windows-1252", title) for title in ("Amélie", "São Paulo", "Åsa", "Hélène", "£20", "Città", "20 °C")),
    ("Windows-1252", "Señor|The Thing"),
    ("Windows-1252", "It’s “good”"),
]


def table(titles):
    return "id;title\r\n" + "".join(f"{n};{title}\r\n" for n, title in enumerate(titles.split("|")))


@pytest.mark.parametrize(("code_page", "titles"), TITLES)
def test_a_code_page_is_read_with_a_warning_that_names_it(code_page, titles):
    warning = f"f is not UTF-8 and was read as {code_page}. Check its accented letters."
    assert decode(table(titles).encode(code_page), "f") == (table(titles), warning)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_unicode_is_never_taken_for_a_code_page(encoding):
    for titles in (
        *(titles for _, titles in TITLES),
        "a¿z",
        "→|→|→|→",
        "👨\u200d💻 ✅",
        "charset=cp1252 é",
        "\x1a",
    ):
        assert decode(table(titles).encode(encoding), "f") == (table(titles), None)


def test_movielens_saved_by_a_western_spreadsheet_keeps_its_accents(reference):
    content = (reference / "data/ml-latest-small/movies.csv").read_text("utf-8").encode("cp1252", "ignore")
    assert decode(content, "f")[0] == content.decode("cp1252")


@pytest.mark.parametrize("catalogue", ["ml-latest-small/movies.csv", "goodbooks/books.csv"])
def test_a_slice_of_an_english_catalogue_with_few_accents_is_western(reference, catalogue):
    content = (reference / "data" / catalogue).read_text("utf-8").encode("cp1252", "ignore")
    lines = content.splitlines(keepends=True)
    for start in range(0, len(lines), 200):
        part = b"".join(lines[start : start + 100])
        assert decode(part, "f")[0] == part.decode("cp1252")


@pytest.mark.parametrize("content", [b"\x89PNG\r\n\x1a\n\x00\x00", b"a,b\n1,\x00\n" * 9, bytes(range(256))])
def test_a_binary_file_is_refused(content):
    with pytest.raises(InputError, match="f is not a text file"):
        decode(content, "f")
