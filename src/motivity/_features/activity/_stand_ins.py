"""What stands in for the sequences when a target table is scored without any, and for a small table's popularity."""

from functools import cache

import numpy as np
import pandas as pd

from motivity._numerics.sites import Encoded, Sites, decoy_counts, decoy_gene_sets, describe_genes, popularity_doubt
from motivity._resources import tissues
from motivity._utils import logger
from motivity.motifs import Motifs
from motivity.sequences._internal import example_utrs, match_genes

_FEWEST_GENES = 2000
"""With fewer, names may match by chance, and a trend in UTR length is lost in the noise."""
_N_ABUNDANCE_CLASSES = 20


def with_stand_ins(sites: Sites, var: pd.DataFrame, motifs: Motifs) -> Sites:
    """Describe genes by the bundled human UTRs, which serve for length, composition and decoys."""
    utrs = example_utrs()
    # Other vertebrates' genes mostly bear their human orthologs' symbols, and have UTRs of like length.
    matches = match_genes(_in_upper_case(var), _in_upper_case(utrs.ids), report=False)
    known = matches >= 0
    if known.sum() < _FEWEST_GENES:
        return _without_stand_ins(sites, var.index, motifs)
    logger.info("no `sequences` given: taking UTR length and composition, but no sites, from the bundled UTRs")
    texts = [*utrs.values(), ""]
    encoded = Encoded.of(texts[match] for match in matches)
    features = describe_genes(encoded).background
    features[~known] = features[known].mean(axis=0, dtype=float)
    return sites._replace(background=features, decoys=decoy_counts(encoded))


def abundance_classes(var: pd.DataFrame) -> np.ndarray:
    """Class the genes by their typical level in the bundled human tissues. Those that are not there get -1."""
    classes = _classes_by_symbol()
    matches = match_genes(_in_upper_case(var), _in_upper_case(pd.DataFrame(index=classes.index)), report=False)
    return np.append(classes, -1)[matches]


@cache
def _classes_by_symbol() -> pd.Series:
    levels = tissues().to_df().median()
    return pd.qcut(levels, _N_ABUNDANCE_CLASSES, labels=False, duplicates="drop")


def _in_upper_case(ids: pd.DataFrame) -> pd.DataFrame:
    texts = ids.select_dtypes(["object", "string", "category"])
    upper = {name: column.astype(str).str.upper() for name, column in texts.items()}
    return ids.assign(**upper).rename(index=lambda name: str(name).upper())


def _without_stand_ins(sites: Sites, genes: pd.Index, motifs: Motifs) -> Sites:
    """Rely on the table alone. How many miRNAs list a gene tells its UTR's length, if there are many."""
    are_mirnas = motifs.table.index.str.contains(r"mir-?\d|let-7", case=False).mean() > 0.5
    if popularity_doubt(sites) > 0 and are_mirnas and len(genes) >= _FEWEST_GENES:
        msg = (
            "Targets of miRNAs have long UTRs, and this table has too few miRNAs to allow for that. Pass `sequences`, "
            "or load the whole database and choose from it, as in `mv.motifs.targets(path)[names]`."
        )
        raise ValueError(msg)
    return sites._replace(decoys=decoy_gene_sets(genes))
