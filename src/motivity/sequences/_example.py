"""The bundled human UTRs and coding sequences."""

import pandas as pd

from motivity._resources import BUNDLED
from motivity.sequences._fasta import read_fasta
from motivity.sequences._records import ID_COLUMNS, MAX_LENGTH, MIN_LENGTH
from motivity.sequences._sequences import Sequences

BUNDLED_NAME = "bundled"
"""What `sequences` calls this set."""


def example_utrs() -> Sequences:
    """Load the bundled 3' UTRs of about 19,000 human genes, most with their coding sequences.

    `sequences="bundled"` calls this. The set needs no network and is fit for real work. It is RefSeq of about 2018,
    with one transcript per gene, which need not be MANE's. Coding sequences are inferred as the longest open reading
    frame, and UTRs are cut after 10,000 nt. :func:`utrs` downloads a current annotation.

    Returns
    -------
    The UTRs by gene symbol, with the coding sequences in `coding`.

    Examples
    --------
    >>> import motivity as mv
    >>> utrs = mv.datasets.example_utrs()
    >>> "TGCCTT" in utrs["PTBP1"]  # The seed match of miR-124.
    True
    >>> utrs.coding["TP53"][:12]
    'ATGGAGGAGCCG'
    """
    # `read` would take twice as long, to learn the layout and choose among isoforms that these files do not have.
    utrs = {}
    tags = {}
    for header, utr in read_fasta(BUNDLED / "human_utr3_unmasked.fa.gz"):
        if len(utr) >= MIN_LENGTH:
            gene, *pairs = header.split()
            # There is no shorter isoform to turn to, and leaving the gene out would lose AGO2, CDK6 and SMAD2.
            utrs[gene] = utr[:MAX_LENGTH]
            tags[gene] = dict(pair.split("=") for pair in pairs)
    coding = {header.split()[0]: cds for header, cds in read_fasta(BUNDLED / "human_cds.fa.gz")}
    ids = pd.DataFrame(list(tags.values()), index=list(tags), columns=ID_COLUMNS)
    return Sequences(utrs, coding=coding, ids=ids, species="human", source="the bundled RefSeq set")
