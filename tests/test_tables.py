import contextlib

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
