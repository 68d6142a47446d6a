"""The commands and their options. Each imports its work when called, so that `--help` is quick."""

import atexit
import gc
import os
import sys
from dataclasses import fields
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from leafkey import __version__
from leafkey.errors import LeafkeyError
from leafkey.terms import Continent, MethodName, Target
from leafkey.threads import reuse_memory

app = typer.Typer(
    help="Name a tree from a leaf, say why, and measure the leaf down to its teeth.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


IdentifyFormat = StrEnum("IdentifyFormat", "text json csv")
MeasureFormat = StrEnum("MeasureFormat", "text json csv dilp tps")
EvaluateFormat = StrEnum("EvaluateFormat", "text json")
ExampleName = StrEnum("ExampleName", "birch oak sweetgum lime")

Paths = Annotated[list[Path], typer.Argument(metavar="PATH...", help="Images, or folders to search.", readable=False)]
Data = Annotated[
    Path,
    typer.Argument(exists=True, help="A folder with one subfolder for each species, or a table with path and species."),
]
Output = Annotated[
    Path | None, typer.Option("--output", "-o", dir_okay=False, help="Write here; the extension picks the format.")
]
Destination = Annotated[Path, typer.Option("--output", "-o", dir_okay=False, help="The file to write.")]
Report = Annotated[
    Path | None, typer.Option(dir_okay=False, metavar="FILE.html", help="Also write a self-contained report.")
]
Jobs = Annotated[int | None, typer.Option(min=1, max=1024, help="Worker processes.", show_default="all cores")]
Point = Annotated[str | None, typer.Option(metavar="X,Y", help="Take the leaf at this pixel.")]
ModelFile = Annotated[
    Path | None, typer.Option(dir_okay=False, help="A model from `leafkey train`.", show_default="built in")
]
Checklist = Annotated[Path | None, typer.Option(dir_okay=False, help="Answer only from this checklist of names.")]
ExpertModel = Annotated[
    str | None, typer.Option(metavar="MODEL", help="Add the opinion of this OpenCLIP model, from the hub or a folder.")
]
Method = Annotated[
    MethodName | None, typer.Option(case_sensitive=False, help="Descriptors and classifier.", show_default="fused")
]
Corrections = Annotated[Path | None, typer.Option(dir_okay=False, metavar="FILE", help="A table of corrections.")]
FromMasks = Annotated[
    Path | None, typer.Option(file_okay=False, metavar="DIR", help="Use your own masks, named as the images are.")
]
_FORMAT = typer.Option(case_sensitive=False, help="The format of the results.", show_default="text")
_MODEL = "built-in|FILE"


def _folder(text: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(file_okay=False, metavar="DIR", help=text)
    return option


def _point(text: str | None) -> tuple[float, float] | None:
    if text is None:
        return None
    try:
        x, y = map(float, text.strip("()[] ").split(","))
    except ValueError:
        raise typer.BadParameter("give two numbers, such as 640,480", param_hint="--point") from None
    return x, y


@app.callback(invoke_without_command=True)
def _root(version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False) -> None:
    if version:
        print(__version__)
        raise typer.Exit


@app.command()
def identify(
    paths: Paths,
    model: ModelFile = None,
    top: Annotated[int, typer.Option(min=1, help="How many candidates to list.")] = 5,
    point: Point = None,
    only: Checklist = None,
    region: Annotated[Continent | None, typer.Option(case_sensitive=False, help="Favour species native here.")] = None,
    near: Annotated[
        str | None, typer.Option(metavar="LAT,LON", help="Favour what grows here.", show_default="the photo's own")
    ] = None,
    anywhere: Annotated[bool, typer.Option("--anywhere", help="Ignore the photo's own position.")] = False,
    corrections: Corrections = None,
    from_masks: FromMasks = None,
    same_tree: Annotated[bool, typer.Option("--same-tree", help="Treat all the photos as one tree.")] = False,
    names_only: Annotated[bool, typer.Option("--names-only", help="Skip the slow outline of a leaf outdoors.")] = False,
    expert: ExpertModel = None,
    format: Annotated[IdentifyFormat | None, _FORMAT] = None,
    output: Output = None,
    report: Report = None,
    summary: Annotated[
        Path | None, typer.Option(dir_okay=False, metavar="FILE", help="Also write a species list: .csv or .xlsx.")
    ] = None,
    jobs: Jobs = None,
) -> None:
    """Name the tree in each photo: a leaf or a leafy twig."""
    from leafkey.cli.identify import run
    from leafkey.naming.answer import NamingOptions
    from leafkey.reading.inputs import Settings
    from leafkey.species.places import position_of

    options = NamingOptions(top, None, region, None if near is None else position_of(near), anywhere)
    settings = Settings(point=_point(point))
    raise typer.Exit(
        run(
            paths,
            model,
            options,
            settings,
            only,
            corrections,
            from_masks,
            same_tree,
            format,
            output,
            report,
            jobs,
            names_only,
            expert,
            summary,
        )
    )


@app.command()
def measure(
    paths: Paths,
    dpi: Annotated[float | None, typer.Option(help="The scale, as dots per inch.")] = None,
    px_per_cm: Annotated[float | None, typer.Option(help="The scale, as pixels per cm.")] = None,
    paper: Annotated[
        str | None,
        typer.Option(metavar="A4|A3|letter|WxH", help="The scale, from the sheet's own edges; WxH is in cm."),
    ] = None,
    markers_cm: Annotated[
        str | None, typer.Option(metavar="WxH", help="The scale, from four ArUco or AprilTag markers' centres.")
    ] = None,
    dots_cm: Annotated[float | None, typer.Option(help="The scale, from four dots in a square of this side.")] = None,
    ruler: Annotated[bool, typer.Option("--ruler", help="The scale, from a ruler or millimetre paper.")] = False,
    reference_cm2: Annotated[float | None, typer.Option(help="The scale, from a disc or square of this area.")] = None,
    leaflets: Annotated[bool, typer.Option("--leaflets", help="Add a row for each leaflet.")] = False,
    metadata: Annotated[
        Path | None, typer.Option(dir_okay=False, metavar="FILE", help="Join your own columns, by file and leaf.")
    ] = None,
    summary: Annotated[
        Path | None,
        typer.Option(dir_okay=False, metavar="FILE", help="Also write counts, means and errors: .csv or .xlsx."),
    ] = None,
    by: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Group the summary and the report's charts by this.")
    ] = None,
    unit: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="In the summary, first average within each tree or plot."),
    ] = None,
    traits: Annotated[
        list[str] | None, typer.Option(metavar="LIST", help="Summarise only these, such as leaf_area,margin.")
    ] = None,
    skip_flagged: Annotated[
        bool, typer.Option("--skip-flagged", help="Leave flagged leaves out of the summary and the charts.")
    ] = False,
    fourier: Annotated[
        int | None, typer.Option(metavar="N", help="Add the elliptic Fourier coefficients of N harmonics.")
    ] = None,
    shape_scores: Annotated[
        Path | None,
        typer.Option(dir_okay=False, metavar="FILE", help="Also write principal components of shape."),
    ] = None,
    point: Point = None,
    all_objects: Annotated[bool, typer.Option("--all-objects", help="Measure every object, not only leaves.")] = False,
    corrections: Corrections = None,
    from_masks: FromMasks = None,
    format: Annotated[MeasureFormat | None, _FORMAT] = None,
    output: Output = None,
    site: Annotated[
        str | None, typer.Option(help="The site, for --format dilp.", show_default="the folder's name")
    ] = None,
    overlays: Annotated[Path | None, _folder("Draw what was measured on each image.")] = None,
    masks: Annotated[Path | None, _folder("Write a mask of each image's leaves.")] = None,
    scale_space: Annotated[Path | None, _folder("Draw each leaf's curvature scale space and its chains.")] = None,
    report: Report = None,
    jobs: Jobs = None,
    scheduler: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")] = None,
) -> None:
    """Measure every leaf. With -o, repeating the command measures only new or changed images."""
    from leafkey.cli.measure import MeasureOptions, run
    from leafkey.measure_job import MeasureJob, PictureKind
    from leafkey.reading.inputs import Settings
    from leafkey.study.groups import SummaryOptions

    grouping = SummaryOptions(by=by or (), unit=unit or (), traits=traits or (), skip_flagged=skip_flagged)
    arguments: dict[str, Any] = locals() | {"point": _point(point), "grouping": grouping}
    folders: dict[PictureKind, Path | None] = {"overlay": overlays, "mask": masks, "scale-space": scale_space}
    job = MeasureJob(
        Settings.among(arguments), picture_folders={kind: one.absolute() for kind, one in folders.items() if one}
    )
    options = MeasureOptions(**{field.name: arguments[field.name] for field in fields(MeasureOptions)})
    raise typer.Exit(run(paths, job, options))


@app.command()
def align(image: Annotated[Path, typer.Argument(dir_okay=False)], output: Destination) -> None:
    """Rotate a leaf to horizontal by Hamid and Al-Haddad's method."""
    from leafkey.cli.pictures import write_aligned

    raise typer.Exit(write_aligned(image, output))


@app.command()
def train(
    data: Data,
    output: Destination,
    method: Method = None,
    extend: Annotated[str | None, typer.Option(metavar=_MODEL, help="Add the species to this model.")] = None,
    shareable: Annotated[bool, typer.Option("--shareable", help="Leave the leaves' pixels out of the model.")] = False,
    jobs: Jobs = None,
) -> None:
    """Make a model of your own species. DATA may also be an earlier model, to fit again."""
    from leafkey.cli.learning import run_training

    raise typer.Exit(run_training(data, output, method, extend, shareable, jobs))


@app.command()
def evaluate(
    data: Data,
    method: Method = None,
    model: Annotated[
        str | None, typer.Option(metavar=_MODEL, help="Score this model on DATA, without training.")
    ] = None,
    folds: Annotated[int, typer.Option(min=2, help="How many folds to cross-validate over.")] = 10,
    runs: Annotated[int, typer.Option(min=1, max=1000, help="Repeat the folds with new seeds.")] = 1,
    test: Annotated[Path | None, typer.Option(exists=True, help="Train on DATA and test on this.")] = None,
    rotate: Annotated[float, typer.Option(min=-360, max=360, metavar="DEGREES", help="Turn the test images.")] = 0,
    leave_source_out: Annotated[bool, typer.Option("--leave-source-out", help="Test on each source in turn.")] = False,
    target: Annotated[Target, typer.Option(case_sensitive=False, help="What to predict.")] = Target.SPECIES,
    terms: Annotated[Path | None, typer.Option(dir_okay=False, help="Your own table of species and margins.")] = None,
    format: Annotated[EvaluateFormat | None, _FORMAT] = None,
    output: Output = None,
    report: Report = None,
    jobs: Jobs = None,
) -> None:
    """Measure how often a method or a model is right on leaves it was not trained on."""
    if test and leave_source_out:
        raise typer.BadParameter("use --test or --leave-source-out, not both")
    if model and method:
        raise typer.BadParameter("a model has its own method; use --model or --method, not both")
    from leafkey.cli.learning import run_evaluation
    from leafkey.training.evaluation import Protocol

    protocol = Protocol(method or MethodName.FUSED, folds, runs, rotate, leave_source_out, target, terms, model)
    raise typer.Exit(run_evaluation(data, test, terms, protocol, format, output, report, jobs))


@app.command()
def serve(
    folder: Annotated[
        Path | None,
        typer.Argument(exists=True, file_okay=False, help="Work on the images here, and keep its tables here."),
    ] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 8765,
    model: ModelFile = None,
    expert: ExpertModel = None,
    share: Annotated[
        bool, typer.Option("--share", help="Open the page, and FOLDER's images and tables, to whoever has the link.")
    ] = False,
) -> None:
    """Run the field guide and the workbench in your browser."""
    from leafkey.cli.serve import run

    run(folder, port, model, expert, share)


@app.command("app")
def offline_app(
    output: Annotated[
        Path, typer.Option("--output", "-o", file_okay=False, metavar="DIR", help="The folder to write.")
    ],
    model: ModelFile = None,
    only: Checklist = None,
) -> None:
    """Write the field guide as a static site that names trees on a phone, with no signal."""
    from leafkey.cli.offline import write_app

    write_app(output, model, only)


@app.command()
def species(model: ModelFile = None) -> None:
    """List the species that a model knows."""
    from leafkey.cli.learning import list_species

    list_species(model)


@app.command()
def fetch() -> None:
    """Download the three networks now, for use without a connection. LEAFKEY_WEIGHTS names the folder."""
    from leafkey.networks import weights

    for one in (weights.DINOV2, weights.IMAGENET21K, weights.SAM):
        print(one.checked())


@app.command()
def example(output: Destination, name: Annotated[ExampleName, typer.Argument()] = ExampleName.oak) -> None:
    """Draw a leaf to try the other commands on."""
    from leafkey.cli.pictures import write_example

    write_example(name.value, output)


@app.command()
def sheet(output: Destination, dots_cm: Annotated[float, typer.Option(help="The side of the square.")] = 17) -> None:
    """Write a PDF with four dots, to print and photograph leaves on."""
    from leafkey.cli.pictures import write_dot_sheet

    write_dot_sheet(dots_cm, output)


def main() -> None:
    # The matrices are small, so BLAS's threads would only spin while they wait.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "10")
    reuse_memory()
    # The garbage collector would run many times during imports, and again at exit.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    try:
        app()
    except (LeafkeyError, OSError) as error:
        print(f"leafkey: {error}", file=sys.stderr)
        sys.exit(2)
