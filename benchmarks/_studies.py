"""Read the studies in DATA, which docs/model.md describes."""

from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd

import motivity as mv
from motivity._numerics.sites import seed_site

N_FAMILIES = 50
"""The most abundant families of a cohort, whose measured level is compared with their score."""


class Contrast(NamedTuple):
    """One perturbation. Its fold changes are signed so that the miRNA's targets fall."""

    name: str
    site: str
    changes: pd.Series


def table(path):
    return pd.read_csv(path, sep="\t", index_col=0)


def site(mirna):
    return seed_site(mirna.replace("U", "T"))


@cache
def transcripts(folder=None):
    """Return the UTRs in a study's folder, or the bundled human set."""
    return mv.datasets.example_utrs() if folder is None else mv.sequences.read(folder / "utr3.fa.gz")


def shuffle_genes(sequences, genes, rng):
    """Give each gene another's sequence."""
    others = dict(zip(genes, rng.permutation(genes), strict=True))
    coding = {gene: sequences.coding[other] for gene, other in others.items() if other in sequences.coding}
    return mv.sequences.Sequences({gene: sequences[other] for gene, other in others.items()}, coding=coding)


def by_human_symbol(values):
    """Name the rows of a rodent table after their human orthologs, which mostly differ only in case."""
    symbols = {gene.upper(): gene for gene in transcripts()}
    values = values[values.index.notna()].rename(index=lambda gene: symbols.get(gene.upper(), gene))
    return values[~values.index.duplicated()]


def contrasts(folder):
    changes = by_human_symbol(table(folder / "logfc.tsv.gz"))
    for name, truth in table(folder / "truth.tsv").iterrows():
        sign = 1 if truth["direction"] == "up" else -1
        yield Contrast(name, site(truth["sequence"]), sign * changes[name].dropna())


@cache
def conserved_families(data):
    families = pd.read_csv(data / "reference/targetscan_miR_Family_Info.txt.gz", sep="\t")
    families = families[families["Species ID"].eq(9606) & families["Family Conservation?"].ge(1)]
    return families.assign(site=[site("U" + seed) for seed in families["Seed+m8"]])


def tumours(data):
    """Return TCGA's samples × genes, its samples × most abundant families, and each sample's cohort."""
    folder = data / "benchmark/tcga_rnaseq"
    rna = table(folder / "mrna.tsv.gz").dropna().T
    precursors = table(folder / "mirna.tsv.gz")[rna.index]
    without_locus = precursors.index.str.lower().str.replace(r"((?:mir|let)-[^-]+)-\d$", r"\1", regex=True)
    precursors = precursors.groupby(without_locus).sum()
    families = conserved_families(data)
    stems = families["MiRBase ID"].str.lower().str.replace(r"(-[35]p)?(\.\d)?$", "", regex=True)
    links = pd.crosstab(families["site"], stems).clip(upper=1).reindex(columns=precursors.index, fill_value=0)
    levels = (links @ precursors).T
    cohorts = table(folder / "samples.tsv").loc[rna.index, "cancer"]
    return rna, levels[levels.mean().nlargest(N_FAMILIES).index], cohorts


@cache
def targetscan_scores(data):
    """Return the context++ score of TargetScan 8's conserved targets, by site and gene. Higher is stronger."""
    pairs = pd.read_csv(data / "reference/targetscan8_human_conserved.tsv.gz", sep="\t")
    sites = np.array([site("U" + seed) for seed in pairs["seed_m8"]])
    return -pairs.groupby([sites, "gene_symbol"])["cumulative_weighted_context_score"].min()
