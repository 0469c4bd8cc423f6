"""Read sequences from a file."""

from os import PathLike
from pathlib import Path

from motivity._resources import any_scientific_name
from motivity.sequences._coding_file import with_coding
from motivity.sequences._formats import file_records
from motivity.sequences._isoforms import Region
from motivity.sequences._records import MAX_LENGTH, MIN_LENGTH, best_per_gene, check_options
from motivity.sequences._sequences import Sequences


def read(
    path: str | PathLike[str],
    *,
    coding: str | PathLike[str] | None = None,
    region: Region = "3utr",
    min_length: int = MIN_LENGTH,
    max_length: int | None = MAX_LENGTH,
    species: str | int | None = None,
) -> Sequences:
    r"""Read one sequence per gene from FASTA, TargetScan's alignments or a table.

    Parameters
    ----------
    path
        DNA or RNA in either case; plain, gzipped or zipped. FASTA headers may be those of GENCODE's transcripts,
        BioMart or UCSC's Table Browser, or start with the gene's name. A table, which may be a workbook, has a
        column of names and one of sequences.
    coding
        A second file of any of these kinds, with the coding sequences. Each gene takes that of its UTR's transcript
        if both files name it, and otherwise its longest. GENCODE's transcripts need no second file.
    region
        What to cut from whole transcripts, by the coordinates in GENCODE's headers. The sequences of other files
        are taken as they are.
    min_length, max_length
        Each gene keeps the longest sequence within these limits among its complete protein-coding isoforms.
    species
        A common or scientific name, if the file does not tell it. For TargetScan's alignments it chooses the rows,
        and may be an NCBI taxon number; the default is the species whose genes name them.

    Returns
    -------
    The sequences by gene symbol or, where the file has none, by id. Their `source` is the file's name.
    3' UTRs come with any coding sequences, in `coding`.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import motivity as mv
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "utrs.fa")
    ...     _ = path.write_text(">PTBP1\nugccuuaagcaugccuuaagca\n")
    ...     utrs = mv.sequences.read(path)
    >>> dict(utrs)
    {'PTBP1': 'TGCCTTAAGCATGCCTTAAGCA'}
    >>> utrs.source
    'utrs.fa'
    """
    check_options(region, min_length, max_length)
    if not isinstance(coding, str | PathLike | None):
        msg = f"`coding` must be a path, not {type(coding).__name__}. Give a mapping to `Sequences(utrs, coding=...)`."
        raise TypeError(msg)
    if coding is not None and region != "3utr":
        msg = f"Coding sequences go with 3' UTRs, not with region={region!r}. Leave out `coding` or `region`."
        raise ValueError(msg)
    path = Path(path).expanduser()
    scientific_name = any_scientific_name(species) if isinstance(species, str) else None
    contents = file_records(path, region, scientific_name or species)
    sequences = best_per_gene(
        contents.records,
        file_name=path.name,
        # The folder is left out, as results are shared and paths can be private.
        source=path.name,
        region=region,
        min_length=min_length,
        max_length=max_length,
        species=scientific_name or contents.species,
    )
    if coding is None:
        return sequences
    return with_coding(sequences, Path(coding).expanduser(), scientific_name or species)
