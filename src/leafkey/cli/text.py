"""Results as people read them in a terminal."""

from collections.abc import Callable
from typing import Any, TextIO

from rich import box
from rich.console import Console
from rich.table import Table

from leafkey.errors import Failure
from leafkey.output.writers import Result, Writer, part_name, printable
from leafkey.traits.fields import FLAGS


def console(stream: TextIO) -> Console:
    """Prints names as they are, with no markup read into them."""
    return Console(file=stream, markup=False, emoji=False, highlight=False, width=None if stream.isatty() else 110)


def _table(*columns: str) -> Table:
    return Table(*columns, box=box.SIMPLE_HEAD, pad_edge=False)


def _leaf_writer(stream: TextIO, body: Callable[[Result], list[Table | str]], first: str = "") -> Writer:
    """`first` names a field that, if it says anything, comes before all else."""
    out = console(stream)

    def write(result: Result) -> None:
        if isinstance(result, Failure):
            if not stream.isatty():
                out.print(printable(f"{result.file}: {result.error}"))
            return
        page = f", page {result['page']}" if result["page"] > 1 else ""
        out.print(printable(f"{result.file}{page}, leaf {part_name(result)}"), style="bold")
        if first and result[first]:
            out.print(result[first], style="bold red")
        if result["description"]:
            out.print(result["description"])
        for flag in result["flags"]:
            out.print(FLAGS[flag], style="yellow")
        for part in body(result):
            out.print(part)

    return write


def measurement_writer(stream: TextIO) -> Writer:
    def body(record: Result) -> list[Table | str]:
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
            else "none; give --dpi, --paper or --ruler",
        )
        remarks = [
            record["scale_note"],
            record["share_eaten"] and f"Eaten: {record['share_eaten']:.1%}.",
            record.record.get("sla_cm2_per_g") and f"Specific leaf area: {record['sla_cm2_per_g']:.1f} cm²/g.",
            record["corrected"] and f"Corrected: {', '.join(record['corrected'])}.",
            record["left_out"] and f"Objects in this image that were left out: {record['left_out']}.",
        ]
        return [*filter(None, remarks), table]

    return _leaf_writer(stream, body)


def identification_writer(stream: TextIO) -> Writer:
    def body(record: Result) -> list[Table | str]:
        table = _table("Species", "Common name", "Probability", "")
        for one in record["candidates"]:
            basis = "no training image" if one["from_name_alone"] else ""
            table.add_row(printable(one["species"]), one["common_name"], f"{one['probability']:.0%}", basis)
        first = record["candidates"][0]
        lines = [
            f"{title} {first['common_name'] or first['species']}: {'; '.join(first[key])}."
            for key, title in (("agrees", "Like"), ("differs", "Unlike"))
            if first[key]
        ]
        lines += [record["tell_apart"], " ".join(record["advice"]), *record["notes"]]
        summary = record["summary"].removeprefix(record["warning"] or "").strip()
        return ["", printable(summary), table, *(printable(line) for line in lines if line), ""]

    return _leaf_writer(stream, body, first="warning")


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
    if intervals := summary.get("intervals"):
        figures.add_row(
            *("{:.1%} to {:.1%}".format(*intervals[key]) if key in intervals else "" for key in names if key in summary)
        )
    out.print(figures)
    if verdicts := summary.get("verdicts"):
        right = "" if verdicts["right"] is None else f", of which {verdicts['right']:.1%} were right"
        out.print(
            f"A verdict for {verdicts['given']:.1%}{right}. Calibration error {summary['calibration_error']:.3f}."
        )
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
