"""From many transcripts to one sequence per gene."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeAlias, get_args

import pandas as pd

from motivity._resources import unversioned
from motivity._utils import listing, logger, progress
from motivity.sequences._isoforms import Region, Standing
from motivity.sequences._sequences import Sequences, clean_dna

ID_COLUMNS = ["gene_id", "entrez_id", "transcript_id"]

MIN_LENGTH = 20
MAX_LENGTH = 10_000

_Gene: TypeAlias = tuple[str, str]
"""Symbol and identifier."""


class Names(NamedTuple):
    """What a file calls one transcript; `""` where it does not say."""

    symbol: str = ""
    gene_id: str = ""
    entrez_id: str = ""
    transcript_id: str = ""

    def gene(self) -> _Gene:
        """Return what all isoforms of a gene share."""
        return self.symbol, unversioned(self.gene_id) or self.entrez_id or self.symbol or self.transcript_id


class Record(NamedTuple):
    """The wanted region of one isoform."""

    names: Names
    sequence: str
    standing: Standing
    coding: str = ""
    """The coding sequence that goes with a 3' UTR, if the file has it."""


class FileRecords(NamedTuple):
    """The isoforms in a file."""

    records: Iterator[Record]
    species: str | None
    """The scientific name, if the file tells it."""


class _Candidate(NamedTuple):
    """An isoform, as a tuple that sorts the best first. Ties do not depend on the order of the file."""

    doubt: Standing
    """The standing with all real mRNAs alike: a doubtful isoform never replaces one that is only too long or short."""
    is_outside_limits: bool
    standing: Standing
    negated_length: int
    dna: str
    negated_coding_length: int
    """Isoforms often share their UTR, and the longest coding sequence holds most of the others'."""
    names: Names
    coding: str


def check_options(region: str, min_length: int, max_length: int | None) -> None:
    """Refuse bad options before any long work."""
    if region not in get_args(Region):
        msg = f"Unknown region {region!r}. Choose one of {listing(get_args(Region))}."
        raise ValueError(msg)
    if max_length is not None and min_length > max_length:
        msg = f"min_length ({min_length}) is above max_length ({max_length}). Lower the one or raise the other."
        raise ValueError(msg)


def best_per_gene(
    records: Iterable[Record],
    *,
    file_name: str,
    source: str,
    region: Region,
    min_length: int,
    max_length: int | None,
    species: str | None,
) -> Sequences:
    """Keep the longest sequence, within the limits, among each gene's isoforms of the best standing.

    Messages use `file_name`, and the result keeps `source`.
    """
    best = _best_candidates(records, file_name, min_length, max_length)
    # Whole transcripts are wanted of non-coding genes too.
    usable = {
        gene: isoform for gene, isoform in best.items() if isoform.standing != Standing.UNFIT or region == "transcript"
    }
    kept = {gene: isoform for gene, isoform in usable.items() if not isoform.is_outside_limits}
    limits = f"{min_length:,} nt or more" if max_length is None else f"{min_length:,} to {max_length:,} nt"
    if not best:
        msg = f"{file_name} holds no sequence of the wanted kind. Check the file and the `region`."
        raise ValueError(msg)
    if not usable:
        msg = (
            f"Every transcript in {file_name} is non-coding, incomplete or marked for decay. "
            "Give protein-coding transcripts, or keep whole transcripts with region='transcript'."
        )
        raise ValueError(msg)
    if not kept:
        msg = (
            f"No sequence in {file_name} has {limits}. Change `min_length` or `max_length`; "
            "if this is a genome, use `motivity.sequences.from_annotation`."
        )
        raise ValueError(msg)
    reasons = {
        "no protein-coding isoform": len(best) - len(usable),
        f"no sequence of {limits}": len(usable) - len(kept),
    }
    for reason, count in reasons.items():
        if count:
            logger.info(f"left out {count:,} of the {len(best):,} genes in {file_name}: {reason}.")
    return _named(kept, species, source)


def _best_candidates(
    records: Iterable[Record], file_name: str, min_length: int, max_length: int | None
) -> dict[_Gene, _Candidate]:
    """Return the best isoform of each gene, even where it is unfit or outside the limits."""
    best: dict[_Gene, _Candidate] = {}
    with progress(f"Reading {file_name}", 0, unit=" sequences") as bar:
        for names, sequence, standing, coding in records:
            gene = names.gene()
            symbol, identifier = gene
            dna = clean_dna(symbol or identifier, sequence)
            if not dna:
                continue
            fits = min_length <= len(dna) and (max_length is None or len(dna) <= max_length)
            doubt = max(standing, Standing.END_MISSING)
            candidate = _Candidate(doubt, not fits, standing, -len(dna), dna, -len(coding), names, coding)
            best[gene] = min(best.get(gene, candidate), candidate)
            bar.update()
    return best


def _named(best: dict[_Gene, _Candidate], species: str | None, source: str) -> Sequences:
    """Call genes by their symbols. Where several share one, the best takes it and the others keep their ids."""
    gene_by_name: dict[str, _Gene] = {}
    for gene in sorted(best, key=best.__getitem__):
        symbol, identifier = gene
        name = symbol if symbol and symbol not in gene_by_name else identifier
        gene_by_name.setdefault(name, gene)
    name_by_gene = {gene: name for name, gene in gene_by_name.items()}
    kept = {name_by_gene[gene]: isoform for gene, isoform in best.items() if gene in name_by_gene}
    sequences = {name: isoform.dna for name, isoform in kept.items()}
    coding = {name: isoform.coding for name, isoform in kept.items() if isoform.coding}
    all_names = [isoform.names for isoform in kept.values()]
    ids = pd.DataFrame(
        [(unversioned(names.gene_id), names.entrez_id, names.transcript_id) for names in all_names],
        index=list(sequences),
        columns=ID_COLUMNS,
    )
    ids = ids.mask(ids == "").dropna(axis=1, how="all")
    return Sequences(sequences, coding=coding, ids=ids, species=species, source=source)
