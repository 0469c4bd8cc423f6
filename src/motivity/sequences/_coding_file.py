"""Join the coding sequences of a second file to 3' UTRs."""

from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from motivity._resources import unversioned
from motivity._utils import listing, logger, warn
from motivity.sequences._formats import file_records
from motivity.sequences._isoforms import START_CODON, STOP_CODONS, framed_by_stop_codon
from motivity.sequences._matching import match_genes
from motivity.sequences._records import Record, best_per_gene
from motivity.sequences._sequences import Sequences, clean_dna

_LEAST_MATCHED_SHARE = 0.5
_LEAST_SHARE_WITH_ENDS = 0.5
"""Nearly all coding sequences have a start or a stop codon at an end, and about a tenth of UTRs."""


def with_coding(utrs: Sequences, path: Path, species: str | int | None) -> Sequences:
    """Give each gene the coding sequence of its UTR's transcript or, if the file does not name that, its longest."""
    of_transcripts: dict[str, str] = {}
    records = file_records(path, "cds", species).records
    longest = best_per_gene(
        _noting_transcripts(records, utrs, of_transcripts),
        file_name=path.name,
        source=path.name,
        region="cds",
        min_length=1,
        max_length=None,
        species=None,
    )
    matched = _of_genes(utrs, longest) | of_transcripts
    if not matched:
        msg = (
            f"No coding sequence in {path.name} belongs to a UTR in {utrs.source}: they are called "
            f"{listing(longest, 3)}, and the UTRs {listing(utrs, 3)}. "
            "Give files that name genes or transcripts by one kind of identifier."
        )
        raise ValueError(msg)
    logger.info(
        f"found coding sequences for {len(matched):,} of {len(utrs):,} genes in {path.name}: "
        f"{len(of_transcripts):,} by transcript and {len(matched) - len(of_transcripts):,} by gene."
    )
    if len(matched) < _LEAST_MATCHED_SHARE * min(len(utrs), len(longest)):
        warn(f"Most genes of {path.name} and {utrs.source} do not match. Check that both use one kind of identifier.")
    _check_ends(matched.values(), path)
    coding = {gene: cds if cds.startswith(START_CODON) else framed_by_stop_codon(cds) for gene, cds in matched.items()}
    return Sequences(utrs, coding=coding, ids=utrs.ids, species=utrs.species, source=f"{utrs.source} and {path.name}")


def _noting_transcripts(records: Iterable[Record], utrs: Sequences, found: dict[str, str]) -> Iterator[Record]:
    """Pass the records on, and put those of the UTRs' transcripts in `found`, so that the file is never held whole."""
    transcripts = utrs.ids["transcript_id"].dropna() if "transcript_id" in utrs.ids else {}
    gene_by_transcript = {unversioned(transcript): gene for gene, transcript in transcripts.items()}
    for record in records:
        gene = gene_by_transcript.get(unversioned(record.names.transcript_id))
        if gene is not None and (cds := clean_dna(gene, record.sequence, "coding sequence")):
            # UCSC lists a transcript once for each place in the genome, and the order must not matter.
            found[gene] = max(found.get(gene, ""), cds, key=lambda dna: (len(dna), dna))
        yield record


def _of_genes(utrs: Sequences, coding: Sequences) -> dict[str, str]:
    """Rename the coding sequences as the UTRs' genes are called."""
    matches = match_genes(utrs.ids, coding.ids, report=False)
    texts = list(coding.values())
    return {gene: texts[match] for gene, match in zip(utrs, matches, strict=True) if match >= 0}


def _check_ends(coding: Collection[str], path: Path) -> None:
    """Notice UTRs or whole transcripts, which would be taken for coding sequences without any other sign."""
    n_with_ends = sum(1 for cds in coding if cds.startswith(START_CODON) or cds.endswith(STOP_CODONS))
    if n_with_ends < _LEAST_SHARE_WITH_ENDS * len(coding):
        warn(
            f"Only {n_with_ends:,} of {len(coding):,} sequences in {path.name} start with {START_CODON} or end in a "
            "stop codon. Check that it holds coding sequences, and that the two files are not swapped."
        )
