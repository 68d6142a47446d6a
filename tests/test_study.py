import csv
import io

import numpy as np
import openpyxl
import pytest
from ktch.io import read_tps

import leafkey
from leafkey.drawn.painting import paint
from leafkey.errors import TableError
from tests.leaves import ENTIRE, SERRATE, LeafForm, circle, drawn, upright_at

TWO = paint([upright_at(200, 500, 400), upright_at(600, 500, 300)], (700, 800))


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


@pytest.fixture
def study(save, tmp_path):
    save(TWO, "scans/a.png")
    save(drawn(SERRATE)[0], "scans/b.png")
    (tmp_path / "scans/c.png").write_bytes(b"broken")

    def table(text):
        (tmp_path / "trees.csv").write_text(text)
        return tmp_path / "scans", "--px-per-cm", 50, "--jobs", 1, "--metadata", tmp_path / "trees.csv"

    return table


CLEAN = "file,Site,tree,dry_mass_g\na.png,North,007,0.5\nb.png,South,-3.50,0.25\n"


@pytest.mark.parametrize(
    "text",
    [CLEAN, "Leaf masses\n\nFILE;Site;tree;Dry mass g\r\nscans/A.PNG;North;007;0,5\r\n;;;\r\nb;South;-3,50;0,25\r\n"],
)
def test_metadata_is_joined_and_one_mass_is_shared(cli, study, text):
    first, second, third, _ = rows(cli("measure", *study(text), "--format", "csv").out)
    assert [(row["Site"], row["tree"]) for row in (first, second, third)] == [("North", "007")] * 2 + [
        ("South", "-3.50")
    ]
    total = float(first["leaf_area_cm2"]) + float(second["leaf_area_cm2"])
    assert [float(row["sla_cm2_per_g"]) for row in (first, second)] == pytest.approx([total / 0.5] * 2, rel=1e-5)
    assert float(third["lma_g_per_m2"]) == pytest.approx(2500 / float(third["leaf_area_cm2"]), rel=1e-5)


def test_a_leafs_own_row_outranks_its_files_and_idle_rows_are_named(cli, study):
    text = "file,leaf,site,dry_mass_g,margin\na.png,,N,0.5,=1+1\na.png,2,,0.1,\na.png,9,N,,\nz.png,,S,1,\n"
    result = cli("measure", *study(text), "--format", "csv")
    first, second, third, _ = rows(result.out)
    assert float(second["sla_cm2_per_g"]) == pytest.approx(float(second["leaf_area_cm2"]) / 0.1, rel=1e-5)
    assert (second["site"], third["site"], first["margin"], first["metadata_margin"]) == ("N", "", "entire", "'=1+1")
    assert all(words in " ".join(result.err.split()) for words in ("line 5 (z.png)", "match no leaf", "have no row"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("file,dry_mass_g\na.png,0\n", "above 0"),
        ("file,dry_mass_g\na.png,12 mg\n", "not a number"),
        ("file,site\na.png,N\na.png,S\n", "differ"),
        ("file,site\nq.png,N\n", "no row"),
    ],
)
def test_a_table_that_cannot_be_joined_is_refused(study, tmp_path, text, cause):
    folder, *_, table = study(text)
    with pytest.raises(TableError, match=cause):
        leafkey.measure(folder, metadata=table)


def test_the_summary_and_the_report(cli, study, tmp_path):
    summary, report = tmp_path / "summary.csv", tmp_path / "report.html"
    options = study(CLEAN.replace("South", "<b>South") + "c.png,north,1,\n")
    leaves = cli("measure", *options, "--format", "json", "--summary", summary, "--by", "site", "--report", report)
    south, north = rows(summary.read_text())
    assert [north[key] for key in ("Site", "files", "failed", "count", "without_scale")] == [
        "North",
        "2",
        "1",
        "2",
        "0",
    ]
    areas = [one["leaf_area_cm2"] for one in leaves.records[:2]]
    assert [float(north[f"leaf_area_cm2_{kind}"]) for kind in ("n", "mean", "sd")] == pytest.approx(
        [2, np.mean(areas), np.std(areas, ddof=1)], rel=1e-5
    )
    assert (south["tooth_count_mean"], south["tooth_count_sd"]) == ("32.0", "")
    page = report.read_text()
    assert page.index("To check") < page.index("Spread") < page.index("Shapes") < page.index("Without cautions")
    assert page.count("<circle") == 3 and "<b>South" not in page


def test_an_unknown_group_is_refused_before_any_work(cli, study, tmp_path):
    result = cli("measure", *study(CLEAN), "--summary", tmp_path / "summary.csv", "--by", "sight")
    assert result.status == 2 and "no column 'sight'" in result.err and not result.out


def test_dilp_takes_sites_from_folders_or_metadata_and_passes_its_checks(cli, save, tmp_path):
    bitten = paint([upright_at(300, 700, 600, SERRATE)], (900, 600), eaten=[circle(466, 450, 50)])
    save(bitten, "flora/Quarry/M1/a.png")
    save(paint([upright_at(300, 700, 600, SERRATE)], (900, 600)), "flora/Quarry/M1/b.png")
    save(drawn(LeafForm(leaflets=3, width=0.4, leaflets_radiate=True), 600)[0], "flora/Creek/M2/c.png")
    (tmp_path / "sites.csv").write_text("file,Site,Morphotype\nb.png,Cliff,M9\n")
    options = "--px-per-cm", 50, "--format", "dilp", "--metadata", tmp_path / "sites.csv", "--jobs", 1
    table = rows(cli("measure", tmp_path / "flora", *options).out)
    assert [(row["site"], row["morphotype"]) for row in table] == [("Creek", "M2")] * 3 + [
        ("Quarry", "M1"),
        ("Cliff", "M9"),
    ]
    assert len({row["specimen_number"] for row in table}) == 5
    assert {row["no_of_primary_teeth"] + row["raw_blade_perimeter"] for row in table[:3]} == {""}
    eaten, whole = ({key: float(value) for key, value in list(row.items())[3:]} for row in table[3:])
    assert eaten["blade_area"] == pytest.approx(whole["blade_area"], rel=0.01)
    # Two cuts to the midvein, 3.3 cm away, and the 2 cm between them.
    assert eaten["length_of_cut_perimeter"] == pytest.approx(8.6, abs=0.7)
    assert whole["raw_blade_area"] - eaten["raw_blade_area"] == pytest.approx(6.6, abs=1)
    for row in (eaten, whole):
        raw, internal = (
            row[f"{kind}raw_blade_perimeter"] - row["length_of_cut_perimeter"] for kind in ("", "internal_")
        )
        assert 1 < raw / internal < 1.3
        assert row["minimum_feret"] < 2 * np.sqrt((row["blade_area"] + row["petiole_area"]) / np.pi) < row["feret"]


def test_ktch_reads_the_outlines_back(cli, save, tmp_path):
    paths = save(drawn(ENTIRE)[0], "a.png"), save(drawn(SERRATE, 400)[0], "b.png")
    cli("measure", *paths, "--px-per-cm", 50, "-o", tmp_path / "outlines.tps")
    outlines = np.asarray(read_tps(tmp_path / "outlines.tps")).reshape(2, 200, 2)
    assert outlines[:, 100] == pytest.approx(np.array([[0, 10], [0, 8]]), abs=0.15)


def test_a_summary_counts_each_weighed_sample_once(cli, study, tmp_path):
    result = cli("measure", *study(CLEAN), "--format", "json", "--summary", tmp_path / "summary.csv")
    shared, _, alone = (one["sla_cm2_per_g"] for one in result.records[:3])
    (summary,) = rows((tmp_path / "summary.csv").read_text())
    assert [float(summary[f"sla_cm2_per_g_{kind}"]) for kind in ("n", "mean", "sd")] == pytest.approx(
        [2, (shared + alone) / 2, np.std([shared, alone], ddof=1)], rel=1e-5
    )
    assert (summary["lma_g_per_m2_n"], summary["leaf_area_cm2_n"]) == ("2", "3")


def test_workbooks_are_written_with_numbers_as_numbers_and_text_as_text(cli, study, tmp_path):
    options = *study(CLEAN.replace("North", "=1+1")), "--by", "site"
    for _ in range(2):
        assert cli("measure", *options, "-o", tmp_path / "a.xlsx", "--summary", tmp_path / "b.xlsx").status == 1
    leaves, summary = (
        dict(zip((cell.value for cell in sheet[1]), sheet[row], strict=True))
        for name, row in (("a.xlsx", 2), ("b.xlsx", 3))
        for sheet in openpyxl.load_workbook(tmp_path / name)
    )
    assert [(cell.value, cell.data_type) for cell in (leaves["Site"], summary["Site"], leaves["tree"])] == [
        ("=1+1", "s"),
        ("=1+1", "s"),
        ("007", "s"),
    ]
    assert (leaves["px_per_cm"].value, leaves["dry_mass_g"].value, summary["count"].value) == (50, 0.5, 2)
    for wrong in (("--format", "json", "-o", tmp_path / "c.xlsx"), ("--summary", tmp_path / "c.xls")):
        assert cli("measure", *study(CLEAN), *wrong).status == 2


@pytest.mark.parametrize("length", [250, 330])
def test_a_dilp_row_does_not_depend_on_the_margin(cli, save, tmp_path, length):
    for name, form in (("entire", ENTIRE), ("toothed", LeafForm(teeth=12, tooth_height=0.03))):
        save(drawn(form, length)[0], f"Quarry/{name}/a.png")
    save(drawn(SERRATE, 100)[0], "Quarry/tiny/a.png")
    save(drawn(SERRATE, degrees=0)[0][200:], "Quarry/cut/a.png")
    result = cli("measure", tmp_path / "Quarry", "--dpi", 100, "--format", "dilp", "--jobs", 1)
    assert [(row["morphotype"], row["margin"], row["no_of_primary_teeth"]) for row in rows(result.out)] == [
        ("entire", "1", ""),
        ("tiny", "", ""),
        ("toothed", "0", "24"),
    ]
    assert all(float(row["blade_area"]) > 0 for row in rows(result.out))
    assert "Site Quarry: 3 of 4 morphotypes have rows" in result.err
    assert "Morphotypes lost: cut. Morphotypes too small to tell whether they are toothed: tiny." in result.err


def test_one_leaf_at_a_point_takes_its_own_mass_and_not_its_whole_files(save, tmp_path):
    path, table = save(TWO, "a.png"), tmp_path / "trees.csv"
    for leaf, has_figure in (("", False), ("1", True)):
        table.write_text(f"file,leaf,dry_mass_g\na.png,{leaf},0.5\n")
        (measured,) = leafkey.measure(path, dpi=100, point=(200, 300), metadata=table)
        assert (measured.sla_cm2_per_g is not None) == has_figure
