"""One transcript of an annotation: where its regions lie, and whether it is a real mRNA."""

import math
from array import array
from collections.abc import Iterable
from dataclasses import dataclass, field

from motivity.sequences._isoforms import (
    START_CODON,
    STOP_CODONS,
    Region,
    Standing,
    judged_utrs,
    standing_by_biotype,
    standing_by_ends,
    standing_by_overlap,
)
from motivity.sequences._records import Names

_EXON, _CDS, _START, _STOP, _UTR, _UTR5, _UTR3 = range(7)
# GTF leaves the stop codon out of the CDS, and GENCODE's counts it as UTR.
_CODING = (_CDS, _STOP)
KINDS = {
    "exon": _EXON,
    "cds": _CDS,
    "start_codon": _START,
    "stop_codon": _STOP,
    "utr": _UTR,
    "five_prime_utr": _UTR5,
    "5utr": _UTR5,
    "three_prime_utr": _UTR3,
    "3utr": _UTR3,
}
"""The parts of a transcript, by their feature type in lower case."""

# A stop codon further than this before the last junction triggers nonsense-mediated decay.
_DECAY_BASES = 50
_CURATED_TAGS = frozenset(("MANE_Select", "MANE Select", "RefSeq Select"))
_NO_START_TAGS = frozenset(("cds_start_NF", "mRNA_start_NF", "partial"))
_NO_END_TAGS = frozenset(("cds_end_NF", "mRNA_end_NF", "partial"))
_NO_UTR_TAGS = {"3utr": "cds_end_NF", "5utr": "cds_start_NF"}

_VALUES_PER_FEATURE = 3
_PHASES = {"1": 1, "2": 2}

Span = tuple[int, int]
"""A start and an end on the chromosome, counted as Python slices are."""


@dataclass(slots=True)
class Transcript:
    """The features of one transcript."""

    is_reverse: bool
    names: Names = field(default_factory=Names)
    labels: frozenset[str] = frozenset()
    """Its biotypes and tags."""
    features: array = field(default_factory=lambda: array("q"))
    """Kind, start and end of each in turn, counted as Python slices are."""
    phase: int = 0
    """How many bases of the coding sequence come before its first whole codon."""
    _phase_place: float = math.inf
    """Where along the strand the CDS line that gave `phase` starts."""

    def add(self, kind: int, start: int, end: int, phase: str) -> None:
        """Note one line. Lines come in any order, and only the phase of the CDS's 5'-most counts."""
        self.features.extend((kind, start, end))
        if kind == _CDS:
            place = -end if self.is_reverse else start
            if place < self._phase_place:
                self._phase_place = place
                self.phase = _PHASES.get(phase, 0)

    def _spans(self, *kinds: int) -> list[Span]:
        values = iter(self.features)
        return sorted([(start, end) for kind, start, end in zip(values, values, values, strict=True) if kind in kinds])

    def _kinds(self) -> set[int]:
        return set(self.features[::_VALUES_PER_FEATURE])

    def spans(self, region: Region) -> list[Span]:
        """Return where the region lies, from left to right on the chromosome."""
        if region == "cds":
            return _merged(self._spans(*_CODING))
        if region == "transcript":
            return _merged(self._spans(*KINDS.values()))
        utr = _UTR3 if region == "3utr" else _UTR5
        coding = self._spans(*_CODING)
        if not coding:
            return _merged(self._spans(utr))
        kinds = self._kinds()
        # A start codon but no sign of an end: the CDS is incomplete, and what follows it may still be coding.
        if region == "3utr" and _START in kinds and kinds.isdisjoint((_STOP, _UTR, _UTR3)):
            return []
        exons = self._spans(_EXON, _UTR, utr)
        is_left_of_cds = (region == "3utr") == self.is_reverse
        if is_left_of_cds:
            edge, _ = coding[0]
            return _merged((start, min(end, edge)) for start, end in exons if start < edge)
        edge = max(end for _, end in coding)
        return _merged((max(start, edge), end) for start, end in exons if end > edge)

    def is_called_coding(self) -> bool:
        """Return whether no label speaks against its making the gene's protein."""
        return "pseudo" not in self.labels and standing_by_biotype(self.labels) == Standing.COMPLETE

    def standing(self, region: Region, cds: str, longest_cds: list[Span]) -> Standing:
        """Judge the isoform, given the bases of its coding sequence and the place of its gene's longest."""
        if not self.is_called_coding() or _NO_UTR_TAGS.get(region) in self.labels:
            return Standing.UNFIT
        if not cds:
            return Standing.DOUBTFUL
        kinds = self._kinds()
        has_start = (_START in kinds or cds.startswith(START_CODON)) and self.labels.isdisjoint(_NO_START_TAGS)
        has_end = (_STOP in kinds or cds.endswith(STOP_CODONS)) and self.labels.isdisjoint(_NO_END_TAGS)
        standing = standing_by_ends(region, has_start=has_start, has_end=has_end)
        if not self.labels.isdisjoint(_CURATED_TAGS):
            return standing
        utrs = {side: self.spans(side) for side in judged_utrs(region)}
        before_last_junction = utrs["3utr"][1:] if self.is_reverse else utrs["3utr"][:-1]
        if length(before_last_junction) > _DECAY_BASES:
            standing = Standing.DOUBTFUL
        for utr in utrs.values():
            n_coding = _overlap(utr, longest_cds)
            standing = max(standing, standing_by_overlap(n_coding=n_coding, utr_length=length(utr)))
        return standing


def length(spans: Iterable[Span]) -> int:
    """Count the bases."""
    return sum(end - start for start, end in spans)


def _overlap(spans: list[Span], others: list[Span]) -> int:
    """Count the bases that lie in both."""
    return sum(
        min(end, other_end) - max(start, other_start)
        for start, end in spans
        for other_start, other_end in others
        if start < other_end and other_start < end
    )


def _merged(spans: Iterable[Span]) -> list[Span]:
    """Join sorted spans that touch or overlap."""
    merged: list[Span] = []
    for start, end in spans:
        if merged:
            last_start, last_end = merged[-1]
            if start <= last_end:
                merged[-1] = (last_start, max(end, last_end))
                continue
        merged.append((start, end))
    return merged
