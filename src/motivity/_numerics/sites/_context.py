"""How a site's surroundings change its strength, for a site that starts at each base of a transcript."""

from typing import NamedTuple, Self

import numpy as np

from motivity._numerics.sites._encoded import BASES, MASKED, all_kmers, kmer_codes, reverse_complement
from motivity._numerics.sites._site_model import SiteModel, base_scores
from motivity._utils import exp, inlined, kernel, log32

SITE_LENGTH = 8
"""A site lies opposite the miRNA's positions 8 to 1."""

PADDING = 96
"""The masked bases on both sides of a transcript, so that nothing that is looked up lies beyond the array.

The count of stems needs the most: over twice `_FARTHEST_PARTNER`.
"""
OVERHANG = 2
"""The bases of a site that may lie outside its region: the shortest match takes six of the eight."""

# How far each kind of flank reaches from the site, in bases.
_FLANK = 3
_NEAR = 12
_WIDE = 60

_DISTANCE_UNIT = 500
_SHADOW_LENGTH = 12
_TYPICAL_UTR = 1000
_TYPICAL_CODING = 1500
_PRIOR_BASES = 50
"""A UTR's composition is shrunk towards an even one, as if it had this many more bases."""

_SIGNAL_LENGTH = 6
_SIGNAL_STRENGTHS = np.zeros(4**_SIGNAL_LENGTH, np.float32)
_SIGNAL_STRENGTHS[all_kmers(_SIGNAL_LENGTH).index("AATAAA")] = 1.0
_SIGNAL_STRENGTHS[all_kmers(_SIGNAL_LENGTH).index("ATTAAA")] = 0.4
_SIGNAL_TO_CLEAVAGE = 16
"""A transcript ends about this far beyond the start of its poly(A) signal, at the least."""

_STEM = 4
_SHORTEST_LOOP = 3
_FARTHEST_PARTNER = 42
_STEMS = all_kmers(_STEM)
_PARTNERS = np.array([_STEMS.index(reverse_complement(stem)) for stem in _STEMS], np.int32)
_STABILITY_PER_GC = 1.6
_STEM_STABILITIES = np.array(
    [_STABILITY_PER_GC ** (stem.count("G") + stem.count("C") - _STEM / 2) for stem in _STEMS], np.float32
)

_A = BASES.index("A")
_T = BASES.index("T")


class Context(NamedTuple):
    """A site model as the kernels take it."""

    model: SiteModel
    flanks: np.ndarray
    near: np.ndarray
    wide: np.ndarray

    @classmethod
    def of(cls, model: SiteModel) -> Self:
        """Tabulate the preferences by base."""
        return cls(model, base_scores(model.flanks), base_scores(model.near)[0], base_scores(model.wide)[0])


@kernel
def joined(coding: np.ndarray, utr: np.ndarray) -> np.ndarray:
    """Return the coding sequence and then the UTR, between two stretches of `PADDING`."""
    bases = np.full(len(coding) + len(utr) + 2 * PADDING, MASKED, np.uint8)
    region = bases[PADDING:]
    for position in range(len(coding)):
        region[position] = coding[position]
    region = bases[PADDING + len(coding) :]
    for position in range(len(utr)):
        region[position] = utr[position]
    return bases


@kernel
def context_factors(bases: np.ndarray, n_coding: int, context: Context) -> np.ndarray:
    """Return a factor for each start of a site in `joined` bases, from `OVERHANG` before the first real one."""
    logs = np.zeros(len(bases) - 2 * PADDING + OVERHANG, np.float32)
    utr = bases[PADDING + n_coding : len(bases) - PADDING]
    _add_flanks(logs, bases, context.flanks)
    _add_surroundings(logs, bases, context.near, _FLANK, _NEAR)
    _add_surroundings(logs, bases, context.wide, _NEAR, _WIDE)
    _add_hairpins(logs, bases, np.float32(context.model.hairpins))
    _add_place_in_coding(logs[:n_coding], context.model)
    _add_place_in_utr(logs[n_coding:], utr, context.model)
    of_gene = _gene_term(utr, n_coding, context.model)
    for start in range(len(logs)):
        logs[start] = exp(logs[start] + of_gene)
    return logs


@inlined
def _from_site(by_base: np.ndarray, offset: int) -> np.ndarray:
    """Shift an array over the padded bases, so that a site's start selects what lies `offset` bases further."""
    return by_base[PADDING - OVERHANG + offset :]


@kernel
def _add_flanks(logs: np.ndarray, bases: np.ndarray, scores: np.ndarray) -> None:
    for place in range(2 * _FLANK):
        neighbours = _from_site(bases, place - _FLANK if place < _FLANK else place - _FLANK + SITE_LENGTH)
        a, c, g, t = scores[place, :MASKED]
        for start in range(len(logs)):
            logs[start] += _pick(neighbours[start], a, c, g, t)


@inlined
def _pick(base: np.uint8, a: np.float32, c: np.float32, g: np.float32, t: np.float32) -> np.float32:
    """Look up a base's score without a table, which could not be vectorised."""
    of_a_or_c = a if base == _A else c
    of_g_or_t = t if base == _T else g
    score = of_a_or_c if base <= 1 else of_g_or_t
    return score if base != MASKED else np.float32(0)


@kernel
def _add_surroundings(logs: np.ndarray, bases: np.ndarray, scores: np.ndarray, inner: int, outer: int) -> None:
    """Add the mean score of the bases that lie between `inner` and `outer` from the site, on both sides."""
    running = np.empty(len(bases), np.float32)
    total = np.float32(0)
    for position in range(len(bases)):
        running[position] = total
        total += scores[bases[position]]
    left_outer = _from_site(running, -outer)
    left_inner = _from_site(running, -inner)
    right_inner = _from_site(running, SITE_LENGTH + inner)
    right_outer = _from_site(running, SITE_LENGTH + outer)
    per_base = np.float32(0.5 / (outer - inner))
    for start in range(len(logs)):
        logs[start] += per_base * (left_inner[start] - left_outer[start] + right_outer[start] - right_inner[start])


@kernel
def _add_hairpins(logs: np.ndarray, bases: np.ndarray, coefficient: np.float32) -> None:
    """Count, for each 4-mer of a site, the nearby ones that could form a stem with it."""
    stems = kmer_codes(bases, _STEM)
    closest = _STEM + _SHORTEST_LOOP
    # The counts of the 4-mers within reach slide along. Masked 4-mers, at -1, go to a spare last element.
    in_reach = np.zeros(len(_PARTNERS) + 1, np.int32)
    pairings = np.zeros(len(bases), np.float32)
    # At the first position, all that lies within reach is padding.
    for position in range(PADDING - _FARTHEST_PARTNER - 1, len(stems) - _FARTHEST_PARTNER):
        in_reach[stems[np.uint64(position + _FARTHEST_PARTNER)]] += 1
        in_reach[stems[np.uint64(position + closest - 1)]] -= 1
        in_reach[stems[np.uint64(position - closest)]] += 1
        in_reach[stems[np.uint64(position - _FARTHEST_PARTNER - 1)]] -= 1
        stem = stems[np.uint64(position)]
        if stem >= 0:
            pairings[np.uint64(position)] = _STEM_STABILITIES[stem] * in_reach[np.uint32(_PARTNERS[stem])]
    of_sites = _from_site(pairings, 0)
    for start in range(len(logs)):
        total = np.float32(1)
        for offset in range(SITE_LENGTH - _STEM + 1):
            total += of_sites[start + offset]
        logs[start] += coefficient * log32(total)


@inlined
def _log_distance(n_bases: int) -> np.float32:
    return log32(np.float32(1) + np.float32(np.int32(max(n_bases, 0))) * np.float32(1 / _DISTANCE_UNIT))


@kernel
def _add_place_in_coding(logs: np.ndarray, model: SiteModel) -> None:
    for start in range(len(logs)):
        logs[start] += np.float32(model.coding) + np.float32(model.to_stop) * _log_distance(len(logs) - start)


@kernel
def _add_place_in_utr(logs: np.ndarray, utr: np.ndarray, model: SiteModel) -> None:
    # The poly(A) signals that would end the transcript before each site.
    signals = kmer_codes(utr, _SIGNAL_LENGTH)
    before = np.zeros(len(logs) + _SIGNAL_TO_CLEAVAGE, np.float32)
    total = np.float32(0)
    for position in range(len(utr)):
        if position < len(signals) and signals[position] >= 0:
            total += _SIGNAL_STRENGTHS[signals[position]]
        before[position + OVERHANG + _SIGNAL_TO_CLEAVAGE] = total

    of_length = np.float32(model.utr_length * np.log(max(len(utr), 1) / _TYPICAL_UTR))
    for start in range(len(logs)):
        from_stop = start - OVERHANG
        term = of_length + np.float32(model.from_stop) * _log_distance(from_stop)
        term += np.float32(model.to_end) * _log_distance(len(utr) - from_stop - SITE_LENGTH)
        term += np.float32(model.ribosome_shadow) if from_stop < _SHADOW_LENGTH else np.float32(0)
        term += np.float32(model.signals_before) * log32(np.float32(1) + before[start])
        term += np.float32(model.signals_after) * log32(np.float32(1) + total - before[start])
        logs[start] += term


@kernel
def _gene_term(utr: np.ndarray, n_coding: int, model: SiteModel) -> np.float32:
    n_a = 0
    n_u = 0
    n_unmasked = 0
    for position in range(len(utr)):
        n_a += utr[position] == _A
        n_u += utr[position] == _T
        n_unmasked += utr[position] != MASKED
    even = n_unmasked / len(BASES)
    term = (model.utr_a * (n_a - even) + model.utr_u * (n_u - even)) / (n_unmasked + _PRIOR_BASES)
    if n_coding > 0:
        term += model.coding_length * np.log(n_coding / _TYPICAL_CODING)
    return np.float32(term)
