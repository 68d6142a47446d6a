"""From each file's results to a study's tables and charts. The command and the page both go through this."""

from collections.abc import Iterable

from leafkey.errors import Failure
from leafkey.output.charts import Charts
from leafkey.study.groups import Groups, SummaryOptions
from leafkey.study.metadata import Metadata
from leafkey.study.shape_map import Outlines
from leafkey.traits.measurement import Measurement
from leafkey.traits.outline_shape import fourier_columns, with_fourier


class StudyTables:
    def __init__(
        self,
        grouping: SummaryOptions,
        metadata: Metadata | None,
        fourier: int | None,
        *,
        with_summary: bool,
        with_shapes: bool,
    ) -> None:
        """Shapes and Fourier coefficients need results that have their geometry."""
        self._metadata, self._fourier = metadata, fourier
        self._with_summary, self._with_shapes = with_summary or with_shapes, with_shapes
        self.own_columns, coefficients = metadata.columns if metadata else [], fourier_columns(fourier)
        self.added_columns = [*coefficients, *self.own_columns]
        self.groups = Groups(grouping, self.own_columns, coefficients)
        self.outlines = Outlines(self.groups)
        self.charts = Charts(self.groups, self.outlines)

    def add(self, results: Iterable[Measurement | Failure]) -> list[Measurement | Failure]:
        """Count all the results of one file, and return them with the `added_columns`."""
        results = with_fourier(results, self._fourier)
        results = self._metadata.joined(results) if self._metadata else results
        for one in results:
            if self._with_summary:
                self.groups.add(one)
            if self._with_shapes:
                self.outlines.add(one)
        return results
