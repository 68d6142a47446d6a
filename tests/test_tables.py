import contextlib
import re
from datetime import datetime

import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from leafkey.errors import TableError
from leafkey.output.writers import as_cell
from leafkey.species.checklist import match_names, read_checklist
from leafkey.species.table import all_species, genus_of, margin_table
from leafkey.training.dataset import read_dataset
from leafkey.user_tables import read_table


@pytest.fixture
def written(tmp_path):
    def write(contents):
        (tmp_path / "table.csv").write_bytes(contents if isinstance(contents, bytes) else contents.encode())
        return tmp_path / "table.csv"

    return write


@pytest.mark.parametrize(
    "text",
    [
        "path,species\na/1.jpg,Acer rubrum\nb.jpg,Acer rubrum\n",
        "\ufeffSpecies;Path\r\nAcer rubrum;a\\1.jpg\r\n;\r\nacer_rubrum ; b.jpg\r\n",
        'My leaves, 2026\n\n"PATH"\t"species"\t\na/1.jpg\tAcer  rubrum\t\n\nb.jpg\tACER RUBRUM\t',
        "path, species\ra/1.jpg, Acer rubrum\rpath,species\rb.jpg, Acer rubrum\rb.jpg, Acer rubrum",
    ],
)
def test_a_table_as_people_save_it(written, tmp_path, text):
    assert [(one.path, one.species) for one in read_dataset(written(text))] == [
        (tmp_path / name, "Acer rubrum") for name in ("a/1.jpg", "b.jpg")
    ]


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        ("file,name\na,b\n", "columns path and species"),
        ("path,species\na.jpg,\n", "line 2 has no species"),
        ("path,species\na,b.jpg,Acer\n", "line 2 has more cells"),
        ('path,species\na.jpg,"Acer\nb.jpg,Acer\n', "cannot be read"),
        ("path,species\na.jpg,Acer\na.jpg,Betula\n", "line 3 gives a.jpg a second species"),
        ("path,species,Species\n", "two columns"),
        ("path,species\n", "no labelled images"),
        ("path,species\né,a".encode("utf-16"), "not UTF-8"),
    ],
)
def test_an_unusable_table_names_its_cause(written, contents, cause):
    with pytest.raises(TableError, match=cause):
        read_dataset(written(contents))


def test_a_users_table_of_terms(written):
    assert margin_table(written("Species;Margins\nBetula alba;Doubly serrate, serrate\n")) == {
        "betula alba": ("doubly_serrate", "serrate")
    }
    with pytest.raises(TableError, match="line 2: 'toothy'"):
        margin_table(written("species,margins\nBetula alba,toothy\n"))


KNOWN = ["Acer pictum", "Acer rubrum", "Quercus robur", "Quercus rubra", "Tilia x europaea"]


@pytest.mark.parametrize(
    "text",
    [
        "Acer pictum\nQuercus robur\nTilia x europaea\nFraxinus excelsior\n",
        "# park\r\n\r\nacer mono\r\nQuercus robur L.\r\nTilia \u00d7europaea\r\nFraxinus excelsior",
        "Trees\nplot;Species\n1;painted maple\n2;Quercus_robur\n3;Tilia europaea\n4;Fraxinus excelsior\n",
        "Acer pictum, Quercus robur, Tilia, Fraxinus excelsior",
        "Taxon,Genus\nAcer pictum,Acer\nQuercus robur,Quercus\nTilia x europaea,Tilia\nFraxinus excelsior,Fraxinus\n",
        "Gattung;Art\nAcer;pictum\nQuercus;robur\nTilia;x europaea\nFraxinus;excelsior\n",
        "Genus,Species\nAcer,Acer pictum\nQuercus,robur\nTilia,\nFraxinus,excelsior\n",
        "Acer\tpictum\nQuercus\tQuercus robur\nlinden\t\nFraxinus\texcelsior\n",
    ],
)
def test_a_checklist_as_people_type_it(written, text):
    assert match_names(read_checklist(written(text)), KNOWN) == (
        {"Acer pictum", "Quercus robur", "Tilia x europaea"},
        ["Fraxinus excelsior"],
    )


@pytest.mark.parametrize(
    ("name", "species"),
    [
        ("oaks", "Quercus rubra"),
        ("linden", "Tilia cordata"),
        ("sweet gum", "Liquidambar styraciflua"),
        ("boxelder", "Acer negundo"),
        ("Sargent\u2019s cherry", "Prunus sargentii"),
        ("gray birch", "Betula populifolia"),
        ("Platanus \u00d7acerifolia", "Platanus x hispanica"),
        ("Malus pumila", "Malus domestica"),
    ],
)
def test_everyday_names_and_synonyms(name, species):
    matched, _ = match_names([name], [one.name for one in all_species()])
    assert species in matched
    assert {genus_of(one) for one in matched} == {genus_of(species)}


PIECES = st.sampled_from(["path", "species", "margins", "entire", "Acer", "x", "sp.", *',;\t|"\n\r\0 #é\\'])


@settings(
    max_examples=300, derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture]
)
@given(st.sampled_from(["", "path,species\n", "species;margins\n"]), st.lists(PIECES, max_size=20).map("".join))
def test_any_text_is_read_or_refused_in_words(written, header, text):
    path = written(header + text)
    with contextlib.suppress(TableError):
        assert all(one.species for one in read_dataset(path))
    with contextlib.suppress(TableError):
        assert all(margin_table(path).values())
    with contextlib.suppress(TableError):
        assert match_names(read_checklist(path), KNOWN)[0] <= set(KNOWN)


def test_text_that_begins_like_a_formula_is_marked_and_numbers_are_not():
    assert [as_cell(value) for value in ("=1", "+a", "-a", "@a", " =1", "\tx", "a=1", "", -1.5)] == [
        "'=1",
        "'+a",
        "'-a",
        "'@a",
        "' =1",
        "'\tx",
        "a=1",
        "",
        -1.5,
    ]


def test_a_point_among_decimal_commas_may_be_thousands(tmp_path):
    (tmp_path / "t.csv").write_text("x;y\n1.220;410,5\n")
    with pytest.raises(TableError, match="thousands"):
        read_table(tmp_path / "t.csv", ["x"])[0].number("x")


def test_a_hard_space_does_not_double_the_genus(tmp_path):
    (tmp_path / "t.csv").write_text("Taxon,Genus\nQuercus\xa0robur,Quercus\n", encoding="utf-8")
    assert match_names(read_checklist(tmp_path / "t.csv"), ["Quercus robur"]) == ({"Quercus robur"}, [])


@pytest.mark.parametrize(
    "text",
    [
        'file,"site, plot",dry_mass_g,tree\na.jpg,"N, 1",1.840,7\nb.jpg,S,2,8\n',
        "file;site, plot;dry_mass_g;tree\na.jpg;N, 1;1,840;7\nb.jpg;S;2;8\n",
        "file\tsite, plot\tdry_mass_g\ttree\na.jpg\tN, 1\t1,840\t7\nb.jpg\tS\t2,0\t8\n",
        '"","file","site, plot","dry_mass_g","tree"\n"1","a.jpg","N, 1",1.84,7\n"2","b.jpg","S",2,8\n',
        ',file,"site, plot",dry_mass_g,tree\n0,a.jpg,"N, 1",1.84,7\n1,b.jpg,S,2,8\n',
        'file,"site, plot",dry_mass_g,tree\n1,a.jpg,"N, 1",1.84,7\n2,b.jpg,S,2,8\n',
        'file,"site,\nplot","dry_mass_g",tree\na.jpg,"N, 1",1.84,7\nb.jpg,S,2,8\n',
    ],
)
def test_columns_keep_their_places(written, text):
    row = read_table(written(text), ["file"])[0]
    assert (row["file"], row["site,_plot"], row.number("dry_mass_g"), row["tree"]) == ("a.jpg", "N, 1", 1.84, "7")
    assert (len(row.titles), row[""]) == (4, "")


@pytest.mark.parametrize(
    "text", ['file,mass\na,"1,845"\n', "file;mass\na;1,845\nb;0.5\n", "file;mass\na;1.845\nb;0,5\n"]
)
def test_following_the_message_about_an_ambiguous_number_gives_the_number_that_was_meant(written, text):
    with pytest.raises(TableError, match="thousands") as refusal:
        read_table(written(text), ["file"])[0].number("mass")
    advised = re.search(r"write (\S+) if it is a decimal, or (\S+) if", str(refusal.value)).groups()
    tables = (re.sub(r"1[.,]845", number, text) for number in advised)
    assert [read_table(written(one), ["file"])[0].number("mass") for one in tables] == [1.845, 1845]


def workbook(path, *sheets):
    book = openpyxl.Workbook()
    for number, rows in enumerate(sheets):
        sheet = book.create_sheet() if number else book.active
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_a_workbook_is_read_wherever_a_table_is(tmp_path):
    rows = [["Masses"], [], ["File", "dry mass g", "tree", "day"], ["a.jpg", 1.845, "007", datetime(2026, 5, 3)]]
    (row,) = read_table(workbook(tmp_path / "a.XLSX", [["Read me"]], rows), ["file"])
    assert (row.number("dry_mass_g"), row["tree"], row["day"]) == (1.845, "007", "2026-05-03")
    assert row.where.endswith("row 4")
    assert read_checklist(workbook(tmp_path / "b.xlsx", [["Plot", "Taxon"], [1, "Acer rubrum"]])) == ["Acer rubrum"]
    (example,) = read_dataset(workbook(tmp_path / "c.xlsx", [["path", "species"], ["a.jpg", "Acer rubrum"]]))
    assert (example.path, example.species) == (tmp_path / "a.jpg", "Acer rubrum")


def test_a_workbook_that_cannot_be_trusted_names_its_cause(tmp_path):
    (tmp_path / "text.xlsx").write_text("file\na.jpg\n")
    cases = {
        "not an Excel workbook": tmp_path / "text.xlsx",
        "formula in B2 has no result": workbook(tmp_path / "a.xlsx", [["file", "mass"], ["a.jpg", "=1+1"]]),
        "keep one": workbook(tmp_path / "b.xlsx", [["file"], ["a.jpg"]], [["file"], ["b.jpg"]]),
    }
    for cause, path in cases.items():
        with pytest.raises(TableError, match=cause):
            read_table(path, ["file"])
