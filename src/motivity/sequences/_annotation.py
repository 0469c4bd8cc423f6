"""Cut sequences from a genome."""

from collections import Counter
from collections.abc import Iterator
from os import PathLike
from pathlib import Path

from motivity._numerics.sites import reverse_complement
from motivity._resources import any_scientific_name
from motivity._utils import listing, warn
from motivity.sequences._fasta import read_fasta
from motivity.sequences._gtf import read_transcripts
from motivity.sequences._isoforms import STOP_CODONS, Region
from motivity.sequences._records import MAX_LENGTH, MIN_LENGTH, Record, best_per_gene, check_options
from motivity.sequences._sequences import Sequences, as_dna
from motivity.sequences._transcript import Span, Transcript, length

_AMBIGUOUS_COMPLEMENTS = str.maketrans("RYKMBVDH", "YRMKVBHD")
"""Genomes hold a few IUPAC codes, which `reverse_complement` leaves as they are."""

# The assembly is checked by the stop codons of a sample of the coding sequences.
_CHECKED_PER_CHROMOSOME = 200
_FEWEST_CHECKED = 20


def from_annotation(
    gtf: str | PathLike[str],
    genome: str | PathLike[str],
    *,
    region: Region = "3utr",
    min_length: int = MIN_LENGTH,
    max_length: int | None = MAX_LENGTH,
    species: str | None = None,
) -> Sequences:
    r"""Cut one spliced sequence per gene from a genome.

    The genome is read once, a chromosome at a time, so it needs no index and may stay compressed.

    Parameters
    ----------
    gtf
        GTF or GFF3, plain or gzipped.
    genome
        FASTA of the same assembly, plain or gzipped. Either file may name chromosomes with or without `chr`.
    region
        The 3' UTR, the 5' UTR, the coding sequence or the whole transcript. The stop codon counts as coding.
    min_length, max_length
        Each gene keeps the longest sequence within these limits among its complete protein-coding isoforms.
    species
        A common or scientific name, if the gene ids do not tell it.

    Returns
    -------
    The sequences, from 5' to 3', by gene symbol or, where there is none, by id. Their `source` names both files.
    3' UTRs come with the coding sequences of the same transcripts, in `coding`.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import motivity as mv
    >>> line = '1\t.\t{}\t1\t{}\t.\t+\t.\ttranscript_id "t1"; gene_name "PTBP1";\n'
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     gtf = pathlib.Path(folder, "genes.gtf")
    ...     genome = pathlib.Path(folder, "genome.fa")
    ...     _ = gtf.write_text(line.format("exon", 16) + line.format("CDS", 9))
    ...     _ = genome.write_text(">chr1\nATGGCCTAATGCCTTA\n")
    ...     utrs = mv.sequences.from_annotation(gtf, genome, min_length=1)
    >>> dict(utrs)
    {'PTBP1': 'TGCCTTA'}
    >>> utrs.coding["PTBP1"]
    'ATGGCCTAA'
    """
    check_options(region, min_length, max_length)
    species = None if species is None else any_scientific_name(species)
    gtf = Path(gtf).expanduser()
    genome = Path(genome).expanduser()
    # Raises for a missing genome now, not after the annotation has been read.
    genome.stat()
    records = _cut(read_transcripts(gtf), genome, region)
    return best_per_gene(
        records,
        file_name=gtf.name,
        source=f"{gtf.name} and {genome.name}",
        region=region,
        min_length=min_length,
        max_length=max_length,
        species=species,
    )


def _bare(chromosome: str) -> str:
    """Return a name for the chromosome on which all providers agree."""
    name = chromosome.lower().removeprefix("chr")
    return "mt" if name in ("m", "mtdna", "mitochondrion_genome") else name


def _spliced(chromosome: str, spans: list[Span], transcript: Transcript) -> str:
    dna = as_dna("".join([chromosome[start:end] for start, end in spans]))
    if transcript.is_reverse:
        return reverse_complement(dna).translate(_AMBIGUOUS_COMPLEMENTS)
    return dna


def _longest_coding_spans(transcripts: list[Transcript]) -> dict[tuple[str, str], list[Span]]:
    """Return where each gene's longest coding sequence lies."""
    longest: dict[tuple[str, str], list[Span]] = {}
    for transcript in filter(Transcript.is_called_coding, transcripts):
        gene = transcript.names.gene()
        candidates = (transcript.spans("cds"), longest.get(gene, []))
        longest[gene] = max(candidates, key=lambda spans: (length(spans), spans))
    return longest


def _cut(annotation: dict[str, list[Transcript]], genome: Path, region: Region) -> Iterator[Record]:
    """Yield the region of each transcript, and at the end report what did not fit the genome."""
    waiting: dict[str, list[Transcript]] = {}
    for name, transcripts in annotation.items():
        waiting.setdefault(_bare(name), []).extend(transcripts)
    in_genome = []
    n_outside = 0
    last_codons: Counter[str] = Counter()
    has_coding = region == "3utr"
    for header, chromosome in read_fasta(genome):
        name = header.split()[0]
        in_genome.append(name)
        n_checked = 0
        transcripts = waiting.pop(_bare(name), [])
        longest_cds = _longest_coding_spans(transcripts)
        for transcript in transcripts:
            spans = transcript.spans(region)
            if not spans:
                continue
            cds_spans = transcript.spans("cds")
            _, end = max(spans + cds_spans) if has_coding else spans[-1]
            if end > len(chromosome):
                n_outside += 1
                continue
            cds = _spliced(chromosome, cds_spans, transcript)
            standing = transcript.standing(region, cds, longest_cds.get(transcript.names.gene(), []))
            coding = cds[transcript.phase :] if has_coding else ""
            yield Record(transcript.names, _spliced(chromosome, spans, transcript), standing, coding)
            if n_checked < _CHECKED_PER_CHROMOSOME and transcript.spans("3utr"):
                last_codons[cds[-3:]] += 1
                n_checked += 1
        # Frees this chromosome before the next is read.
        del chromosome

    absent = [name for name in annotation if _bare(name) in waiting]
    if len(absent) == len(annotation):
        msg = (
            f"The annotation lies on {listing(absent)}, but {genome} holds {listing(in_genome)}. "
            "Give the genome that goes with the annotation, from the same provider."
        )
        raise ValueError(msg)
    _check_assembly(last_codons, n_outside, genome)
    n_absent = sum(1 for group in waiting.values() for transcript in group if transcript.spans(region))
    if n_absent:
        warn(f"Left out {n_absent:,} transcripts on {listing(absent)}, which {genome} lacks.")


def _check_assembly(last_codons: Counter[str], n_outside: int, genome: Path) -> None:
    """Notice a genome of another assembly, which would yield the wrong bases without any other sign."""
    n_readable = sum(count for codon, count in last_codons.items() if codon and "N" not in codon)
    n_stops = sum(last_codons[codon] for codon in STOP_CODONS)
    outside = f"{n_outside:,} transcripts reach past the end of their chromosome in {genome}"
    if n_readable >= _FEWEST_CHECKED and 2 * n_stops < n_readable:
        msg = (
            f"Only {n_stops:,} of {n_readable:,} coding sequences end in a stop codon, so {genome} seems to be another "
            "assembly than the annotation's. Give the genome that goes with the annotation."
        )
        if n_outside:
            raise ValueError(f"{outside}. {msg}")
        warn(msg)
    elif n_outside:
        warn(f"{outside}, and were left out. Check that it is whole and of the annotation's assembly.")
