"""`leafkey.summarise` and `leafkey.shape_map`: the tables of a study, from what `measure` gave."""

from collections.abc import Iterable, Sequence
from typing import TypeAlias

from leafkey.errors import Failure, SettingError
from leafkey.study.arguments import warn
from leafkey.study.groups import Groups, SummaryOptions
from leafkey.study.shape_map import Outlines, ShapeMap
from leafkey.traits.fields import COLUMNS
from leafkey.traits.measurement import GEOMETRY, Measurement, Record

Columns: TypeAlias = str | Sequence[str] | None


def summarise(
    leaves: Iterable[Measurement | Failure],
    *,
    by: Columns = None,
    unit: Columns = None,
    traits: Columns = None,
    skip_flagged: bool = False,
) -> list[Record]:
    """Give counts, means, spreads and the shares of each term, for each group of leaves.

    Parameters
    ----------
    leaves : iterable of Measurement or Failure
        What `measure` gave.
    by : str or list of str, optional
        The columns to group by: the metadata's, leafkey's own, or "folder".
    unit : str or list of str, optional
        Average within each value of this column first, such as "tree", so that n counts those and not leaves.
    traits : str or list of str, optional
        Summarise only these.
    skip_flagged : bool
        Leave out leaves that have any flag.

    Returns
    -------
    list of dict
        The rows of the command's `--summary`. `pandas.DataFrame` makes a table of them.

    Raises
    ------
    SettingError
        If a column or a trait is unknown.

    Warns
    -----
    UserWarning
        If leaves are left out because they have no unit.
    """
    options = SummaryOptions(by=_listed(by), unit=_listed(unit), traits=_listed(traits), skip_flagged=skip_flagged)
    return _grouped(list(leaves), options).rows()


def shape_map(
    leaves: Iterable[Measurement | Failure], *, by: Columns = None, unit: Columns = None, skip_flagged: bool = False
) -> ShapeMap:
    """Find the principal components of the leaves' outlines, aligned on base and apex.

    Parameters
    ----------
    leaves, by, unit, skip_flagged
        As for `summarise`.

    Returns
    -------
    ShapeMap
        Its `rows` are those of the command's `--shape-scores`. It also has each group's mean outline.

    Raises
    ------
    SettingError
        If a column is unknown.
    """
    leaves = list(leaves)
    outlines = Outlines(_grouped(leaves, SummaryOptions(by=_listed(by), unit=_listed(unit), skip_flagged=skip_flagged)))
    for leaf in leaves:
        outlines.add(leaf)
    return outlines.shape_map()


def _listed(names: Columns) -> list[str]:
    return [names] if isinstance(names, str) else list(names or ())


def _grouped(leaves: list[Measurement | Failure], options: SummaryOptions) -> Groups:
    if strange := [one for one in leaves if not isinstance(one, Measurement | Failure)]:
        raise SettingError(f"expected what `measure` gives, not {type(strange[0]).__name__}")
    names = dict.fromkeys(name for one in leaves for name in (one.metadata if isinstance(one, Failure) else one.record))
    added = [name for name in names if name not in (*COLUMNS, *GEOMETRY)]
    fourier = [name for name in added if name.startswith("fourier_")]
    groups = Groups(options, [name for name in added if name not in fourier], fourier)
    for leaf in leaves:
        groups.add(leaf)
    groups.report(warn)
    return groups
