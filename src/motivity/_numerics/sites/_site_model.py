"""The constants that turn a miRNA's sites into strengths. docs/model.md explains them.

`python benchmarks/fit_site_model.py DATA` fits them, and tests each fit on data that it has not seen.
"""

from typing import NamedTuple, TypeAlias

import numpy as np

SITE_MODEL_VERSION = 2
"""Stored with site strengths, and with every result that is made from them."""

Preference: TypeAlias = tuple[float, float, float]
"""What an A, a C or a G is worth in place of a U."""


class SiteModel(NamedTuple):
    """Terms of the log of a site's strength. Together they are zero for an 8mer in a neutral context."""

    seven_mer_m8: float = -0.69
    seven_mer_a1: float = -0.96
    six_mer: float = -1.82
    offset_six_mer: float = -2.47
    """Pairs with positions 3-8."""
    five_mer_a1: float = -2.59
    """Pairs with positions 2-6, and has an A opposite position 1."""
    unpaired_m8: Preference = (0.09, -0.42, 0.04)
    """The base opposite position 8, where it does not pair."""
    instead_of_a1: tuple[float, float] = (-0.18, -0.24)
    """A C or a G opposite position 1, in place of a U."""

    flanks: tuple[Preference, ...] = (
        (-0.06, -0.16, -0.25),
        (0.14, -0.17, -0.18),
        (0.09, -0.35, -0.29),
        (-0.1, -0.22, -0.23),
        (-0.04, -0.12, -0.17),
        (-0.06, -0.08, -0.15),
    )
    """The three bases before the site, and the three after it."""
    near: Preference = (-0.3, -0.49, -1.18)
    """Per share of the next bases on both sides."""
    wide: Preference = (-1.53, -1.12, -1.56)
    """Per share of the bases beyond those."""
    hairpins: float = -0.2
    """Per log of the nearby 4-mers that could pair with the site, and hide it."""

    from_stop: float = -0.71
    to_end: float = -0.56
    """Per log distance from the stop codon, and to the end of the UTR."""
    ribosome_shadow: float = -0.33
    """Just after the stop codon, where a terminating ribosome sits."""
    signals_before: float = -0.25
    signals_after: float = 0.2
    """Per log of the poly(A) signals before the site, where a transcript may end without it, and after it."""
    utr_length: float = 0.26

    coding: float = -1.08
    to_stop: float = -0.7
    """Of a site in the coding sequence, and per log of its distance to the stop codon."""

    coding_length: float = -0.13
    utr_a: float = -4.06
    utr_u: float = 0.92
    """Of every site of a gene: per log length of the coding sequence, and per share of the UTR's bases."""


def base_scores(preferences: Preference | tuple[Preference, ...]) -> np.ndarray:
    """Spell out preferences for A, C, G, T and a masked base, which counts as the average one."""
    over_u = np.atleast_2d(preferences)
    scores = np.pad(over_u, ((0, 0), (0, 1)))
    scores -= scores.mean(axis=1, keepdims=True)
    return np.pad(scores, ((0, 0), (0, 1))).astype(np.float32)
