"""Results as people read them in a terminal."""

from typing import Any, TextIO

from rich import box
from rich.table import Table

from leafkey.cli.terminal import console
from leafkey.output.writers import Writer, printable
from leafkey.traits.catalogue import FLAGS
from leafkey.traits.measurement import Record


def _table(*columns: str) -> Table:
    return Table(*columns, box=box.SIMPLE_HEAD, pad_edge=False)


def _leaf_writer(stream: TextIO, body: Any) -> Writer:
    out = console(stream)

    def write(record: Record) -> None:
        if "error" in record:
            if not stream.isatty():
                out.print(printable(f"{record['file']}: {record['error']}"))
            return
        out.print(printable(f"{record['file']}, leaf {record['leaf']}"), style="bold")
        if record["description"]:
            out.print(record["description"])
        for flag in record["flags"]:
            out.print(FLAGS[flag], style="yellow")
        for part in body(record):
            out.print(part)

    return write


def measurement_writer(stream: TextIO) -> Writer:
    def body(record: Record) -> list[Table | str]:
        unit = "cm" if record["px_per_cm"] else "px"
        columns = {
            "Leaf area": f"leaf_area_{unit}2",
            "Length": f"blade_length_{unit}",
            "Width": f"blade_width_{unit}",
            "Perimeter": f"perimeter_{unit}",
            "Petiole": f"petiole_length_{unit}",
        }
        table = _table(*columns, "Scale")
        sizes = [
            "-" if record[field] is None else f"{record[field]:,.2f} {field.split('_')[-1].replace('2', '²')}"
            for field in columns.values()
        ]
        table.add_row(
            *sizes,
            f"{record['px_per_cm']:.2f} px/cm, from {record['scale_source']}"
            if record["px_per_cm"]
            else "none; give --dpi",
        )
        return [table]

    return _leaf_writer(stream, body)


def identification_writer(stream: TextIO) -> Writer:
    def body(record: Record) -> list[Table | str]:
        table = _table("Species", "Common name", "Probability")
        for one in record["candidates"]:
            table.add_row(printable(one["species"]), one["common_name"], f"{one['probability']:.0%}")
        first = record["candidates"][0]
        lines = [
            f"{title} {first['species']}: {'; '.join(first[key])}."
            for key, title in (("agrees", "Like"), ("differs", "Unlike"))
            if first[key]
        ]
        lines += [record["tell_apart"], " ".join(record["advice"])]
        return ["", printable(record["summary"]), table, *(printable(line) for line in lines if line), ""]

    return _leaf_writer(stream, body)


def print_evaluation(stream: TextIO, summary: dict[str, Any]) -> None:
    out = console(stream)
    out.print(f"{summary['method']}, {summary['design']}: {summary['images']} images, {summary['failed']} failed")
    names = {
        "top1": "Top 1",
        "top2": "Top 2",
        "top5": "Top 5",
        "genus": "Genus",
        "commonest_term_top1": f"Always '{summary.get('commonest_term')}'",
    }
    figures = _table(*(title for key, title in names.items() if key in summary))
    figures.add_row(*(f"{summary[key]:.1%}" for key in names if key in summary))
    out.print(figures)
    for key, title in (("per_species", "Species"), ("per_source", "Source")):
        table = _table(title, "Images", "Top 1")
        for name, one in summary[key].items():
            table.add_row(printable(name), str(one["images"]), f"{one['top1']:.1%}")
        if table.rows:
            out.print(table)
    confusions = _table("Truth", "Taken for", "Times")
    for one in summary["confusions"]:
        confusions.add_row(printable(one["truth"]), printable(one["answer"]), f"{one['count']:g}")
    if confusions.rows:
        out.print(confusions)
