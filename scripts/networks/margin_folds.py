"""Cross-validation of the margin network: each fold's network is trained without that fold's species."""

import zlib
from functools import cache

from leafkey.networks.runtime import Network
from scripts.common import RESULTS

MARGIN_FOLDS = 3


def margin_fold(species: str) -> int:
    return zlib.crc32(species.encode()) % MARGIN_FOLDS


class _FoldNetwork(Network):
    def _file(self, suffix: str) -> bytes:
        return (RESULTS / f"margin-without-{self.name}{suffix}").read_bytes()


@cache
def network_without(fold: int) -> Network:
    """The network that `scripts.networks.export margin` wrote to results/ for this fold."""
    return _FoldNetwork(str(fold))
