"""The UTRs of a current annotation."""

from contextlib import suppress
from pathlib import Path

import pandas as pd

from motivity._resources import any_scientific_name, fetch, unversioned
from motivity._utils import VERSION, logger, replacing, settings
from motivity.sequences._annotation import from_annotation
from motivity.sequences._ensembl import ENSEMBL_RELEASE, download_annotation, ensembl_release_name
from motivity.sequences._example import BUNDLED_NAME
from motivity.sequences._isoforms import Region
from motivity.sequences._read import read
from motivity.sequences._records import MAX_LENGTH, MIN_LENGTH, check_options
from motivity.sequences._sequences import Sequences

GENCODE = "https://ftp.ebi.ac.uk/pub/databases/gencode"

# These are the human and mouse annotations of Ensembl 114.
_GENCODE_RELEASES = {"Homo sapiens": ("human", "48"), "Mus musculus": ("mouse", "M37")}
# Raise this whenever the same files would give other sequences, so that cached ones are cut again.
_CUTTING_RULES = 3


def utrs(
    species: str, *, region: Region = "3utr", min_length: int = MIN_LENGTH, max_length: int | None = MAX_LENGTH
) -> Sequences:
    """Load a species' 3' UTRs from GENCODE 48 (human), GENCODE M37 (mouse) or Ensembl 114 and Ensembl Genomes 61.

    The first call downloads the annotation, and for Ensembl the genome, to `$MOTIVITY_CACHE` or the system's place
    for caches. Later calls need no network.

    Parameters
    ----------
    species
        A common name (`"rat"`), or the scientific name of any species in Ensembl (`"Ovis aries"`) or
        Ensembl Genomes (`"arabidopsis_thaliana"`).
    region
        The 3' UTR, the 5' UTR, the coding sequence or the whole transcript.
    min_length, max_length
        Each gene keeps the longest sequence within these limits among its complete protein-coding isoforms.

    Returns
    -------
    The sequences by gene symbol or, where there is none, by Ensembl id. Human and mouse genes also have Entrez ids.
    Their `source` names the release and the region. 3' UTRs come with the coding sequences of the same transcripts,
    in `coding`.

    Raises
    ------
    ConnectionError
        If a file is not cached and cannot be downloaded.
    """
    check_options(region, min_length, max_length)
    name = any_scientific_name(species)
    options = f"{ENSEMBL_RELEASE}.{region}.{min_length}-{max_length}.rules-{_CUTTING_RULES}"
    cached = settings.cachedir / f"{name.replace(' ', '_')}.{options}.motivity-{VERSION}.tsv"
    if cached.is_file():
        sequences = _load(cached, name)
    elif name in _GENCODE_RELEASES:
        remedy = (
            "Fetch that file on another computer and pass its path, as in "
            "`sequences={name!r}`; any FASTA file of UTRs will do too."
        )
        if name == "Homo sapiens" and region == "3utr":
            remedy += f" Or use the older human sequences that come with motivity: `sequences={BUNDLED_NAME!r}`."
        transcripts = _gencode_file(name, "pc_transcripts.fa.gz", remedy)
        sequences = read(transcripts, region=region, min_length=min_length, max_length=max_length, species=name)
        _store(sequences, cached)
    else:
        gtf, genome = download_annotation(name)
        sequences = from_annotation(
            gtf, genome, region=region, min_length=min_length, max_length=max_length, species=name
        )
        _store(sequences, cached)
    if name in _GENCODE_RELEASES:
        _add_entrez_ids(sequences, name)
    sequences.source = f"{_release_name(name)}, {region}"
    return sequences


def _release_name(species: str) -> str:
    if species in _GENCODE_RELEASES:
        _, release = _GENCODE_RELEASES[species]
        return f"GENCODE v{release}"
    return ensembl_release_name(species)


def _load(path: Path, species: str) -> Sequences:
    # "nan" is a fly gene.
    table = pd.read_csv(path, sep="\t", dtype=str, keep_default_na=False, na_values=[""]).set_index("name")
    sequences = table.pop("sequence")
    coding = table.pop("coding").dropna()
    return Sequences(sequences, coding=coding, ids=table.rename_axis(None), species=species)


def _store(sequences: Sequences, path: Path) -> None:
    """Write the cut sequences whole or not at all, unless the cache is a shared one that cannot be written."""
    coding = [sequences.coding.get(gene, "") for gene in sequences]
    table = sequences.ids.assign(sequence=list(sequences.values()), coding=coding)
    with suppress(OSError), replacing(path) as draft:
        table.to_csv(draft, sep="\t", index_label="name")


def _gencode_file(species: str, ending: str, remedy: str) -> Path:
    """Download one file of the release. In `remedy`, `{name}` stands for its name."""
    organism, release = _GENCODE_RELEASES[species]
    name = f"gencode.v{release}.{ending}"
    return fetch(f"{GENCODE}/Gencode_{organism}/release_{release}/{name}", name=name, remedy=remedy.format(name=name))


def _add_entrez_ids(sequences: Sequences, species: str) -> None:
    """Add GENCODE's Entrez ids. Most data do without them, so a cache that lacks them still serves offline."""
    try:
        path = _gencode_file(species, "metadata.EntrezGene.gz", "To match genes by Entrez id, put it in the cache.")
    except OSError as error:
        logger.warning(f"going on without Entrez ids. {error}")
        return
    pairs = pd.read_csv(path, sep="\t", names=["transcript_id", "entrez_id"], usecols=[0, 1])
    # Of several ids, the lowest is the established gene's; the others are read-throughs and predictions.
    by_transcript = pairs["entrez_id"].groupby(pairs["transcript_id"].map(unversioned)).min().astype(str)
    entrez_ids = sequences.ids["transcript_id"].map(unversioned).map(by_transcript)
    sequences.ids.insert(1, "entrez_id", entrez_ids)
