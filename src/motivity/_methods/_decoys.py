"""Score the decoys alongside the motifs, by the same method."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from motivity._methods._base import Inputs, Method
from motivity._rows import Block
from motivity.motifs._decoys import decoy_sites

DECOY_OUTPUTS = ("activity", "mean", "sd")
"""What is kept of the decoys' scores, as far as a method gives it."""

_FOR_MOTIFS_ONLY = ("interval", "joint")


class WithDecoys:
    """Returns the motifs' `outputs`, followed by the decoys' `decoy_outputs`."""

    def __init__(self, method: type[Method], inputs: Inputs, options: Mapping[str, Any]) -> None:
        self._motifs = method(inputs, **options)
        self._decoys = None
        self.outputs = self._motifs.outputs
        self.decoy_outputs: tuple[str, ...] = ()
        if (sites := decoy_sites(inputs.sites)) is not None:
            shared = {name: value for name, value in options.items() if name not in _FOR_MOTIFS_ONLY}
            self._decoys = method(inputs._replace(sites=sites), **shared)
            self.decoy_outputs = DECOY_OUTPUTS[: len(self.outputs)]

    def __call__(self, ranks: Block) -> Sequence[np.ndarray]:
        """Score one block."""
        if self._decoys is None:
            return self._motifs(ranks)
        return [*self._motifs(ranks), *self._decoys(ranks)[: len(self.decoy_outputs)]]
