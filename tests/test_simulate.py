"""`datasets.simulate` plants what it says."""

import numpy as np
import pytest

import motivity as mv

SITE = "ACACTCC"
UTR_SITES = {"8mer": SITE + "A", "7mer-m8": SITE + "T", "7mer-A1": "T" + SITE[1:] + "A", "6mer": "T" + SITE[1:] + "T"}
N_EACH = 40


def test_every_type_of_site_represses_and_one_site_by_the_stated_effect():
    flank = "TTGATCTA" * 10
    kinds = [*UTR_SITES, "coding", "none"]
    genes = {f"{kind}_{number}": kind for kind in kinds for number in range(N_EACH)}
    utrs = {gene: flank + UTR_SITES.get(kind, "") + flank for gene, kind in genes.items()}
    coding = {gene: "ATG" + flank + UTR_SITES["8mer"] * (kind == "coding") + flank for gene, kind in genes.items()}
    adata = mv.datasets.simulate(
        {"miR-122-5p": 0.6},
        n_donors=2,
        n_cells=1,
        depth=1e9,
        donor_sd=0,
        sequences=mv.sequences.Sequences(utrs, coding=coding),
        motifs=mv.motifs.mirna("human")["miR-122-5p"],
    )
    logs = np.log(adata.to_df())
    falls = (logs.iloc[0] - logs.iloc[1]).groupby(genes).median()
    falls -= falls["none"]
    assert falls["8mer"] > falls["7mer-m8"] > falls["7mer-A1"] > falls["6mer"] > 0.05
    assert falls["8mer"] > falls["coding"] > 0.05
    assert falls[["8mer", "7mer-m8"]].mean() == pytest.approx(0.6, abs=0.01)
