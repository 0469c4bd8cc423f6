"""Reproduce the figures of docs/calls.md and docs/findings.md: `python benchmarks/calls.py DATA [--parts ...]`.

DATA is the folder that benchmarks/accuracy.py reads.
"""

import sys
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from _common import run_parts, seconds
from _studies import shuffle_genes, site, table, transcripts
from accuracy import Benchmark
from anndata import AnnData, read_h5ad
from scipy import sparse

import motivity as mv
from motivity._data._mirna_names import match_mirnas
from motivity._numerics.sites._encoded import reverse_complement
from motivity.motifs._mirbase import mirbase

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from simulate import planted_contrasts

N_ABUNDANT = 200
N_ALONE = 50
N_PLANTED = 1500
N_CELLS = 20
CELL_DEPTH = 2000
# Two strands are one miRNA if they agree this far; their 3' ends vary.
CORE_LENGTH = 18
PROBABILITY_BINS = [0.1, 0.3, 0.5, 0.7, 0.9, 0.99, 1]


@cache
def references(data, species):
    """Return the arguments that score a species. Rodents get their human orthologs' UTRs."""
    if species == "human":
        return {"sequences": transcripts(), "motifs": mv.motifs.mirna("human")}
    if species == "fly":
        fly = mv.sequences.read(data / "benchmark/agarwal_fly/utr3.fa.gz")
        return {"sequences": fly, "motifs": mv.motifs.mirna("dme")}
    stand_in = mv.sequences.read(data / "reference/human_utr3_by_mouse_symbol.fa.gz")
    return {"sequences": stand_in, "motifs": mv.motifs.mirna("mouse")}


def by_sample(path):
    values = table(path)
    return AnnData(values[values.index.notna() & ~values.index.duplicated()].T.astype("float32"))


def perturbed(data, folder):
    """Return the experiments whose miRNA is one of the species' families, and the arguments that score them."""
    truth = table(folder / "truth.tsv")
    arguments = references(data, truth["species"].iloc[0] if "species" in truth else "human")
    families = arguments["motifs"].table.reset_index(names="motif").set_index("site")["motif"]
    truth["motif"] = truth["sequence"].map(site).map(families)
    truth["sign"] = np.where(truth["direction"] == "up", 1, -1)
    return truth.dropna(subset="motif"), arguments


def strands(experiment):
    """Return the sites of a miRNA, of the other arm of its hairpin, and of the transfected passenger."""
    mirnas = {name: sequence for species in mirbase().values() for name, sequence in species.items()}
    core = experiment.sequence[:CORE_LENGTH]
    hairpins = {name[: -len("-5p")] for name, sequence in mirnas.items() if sequence[:CORE_LENGTH] == core}
    arms = [mirnas.get(hairpin + arm) for hairpin in hairpins for arm in ("-5p", "-3p")]
    sequences = experiment.sequence, getattr(experiment, "passenger", None), *arms
    return {site(sequence) for sequence in sequences if isinstance(sequence, str)}


def perturbations(data, rng):
    """Count how often the perturbed miRNA of a contrast is listed, and how much else."""
    rows = []
    for path in sorted(data.glob("benchmark/*/logfc.tsv.gz")):
        truth, arguments = perturbed(data, path.parent)
        contrasts = by_sample(path)
        mv.pp.add_motifs(contrasts, **arguments)
        for experiment in truth.itertuples():
            one = contrasts[[experiment.Index]]
            one = one[:, np.isfinite(one.X[0])].copy()
            mv.tl.activity(one, scale="fold_change")
            weights = arguments["motifs"].table["prior"]
            demoted = weights.mask(weights.index == experiment.motif, weights.min())
            default = mv.tl.identify(one)
            lists = {
                "FDR < 0.05": default.query("fdr < 0.05"),
                "calls": default.query("probability > 0.5"),
                "calls, uniform prior": mv.tl.identify(one, prior="uniform").query("probability > 0.5"),
                "calls, least prior for the miRNA": mv.tl.identify(one, prior=demoted).query("probability > 0.5"),
            }
            for name, listed in lists.items():
                listed = listed[listed["activity"] * experiment.sign > 0]
                is_listed = (listed["motif"] == experiment.motif).any()
                n_right = listed["site"].isin(strands(experiment)).sum()
                rows.append((name, 1, is_listed, len(listed), n_right))
    totals = pd.DataFrame(rows, columns=["list", "experiments", "found", "listed", "right"]).groupby("list").sum()
    return totals.assign(precision=totals["right"] / totals["listed"])


def cohort(data, rng):
    """Count the families listed in TCGA that are abundant, and on the stated side of their median."""
    folder = data / "benchmark/tcga_rnaseq"
    adata = by_sample(folder / "mrna.tsv.gz")
    arguments = references(data, "human")
    families = arguments["motifs"].table
    precursors = table(folder / "mirna.tsv.gz")[adata.obs_names].fillna(0)
    # The measurement does not say which arm was read, so a precursor counts for both.
    stems = precursors.index.str.replace(r"((?:mir|let)-[^-]+)-\d$", r"\1", regex=True)
    both_arms = sum(match_mirnas(stems + arm, families) for arm in ("-5p", "-3p", "")).astype(float)
    levels = pd.DataFrame(both_arms.T @ precursors.to_numpy(), families.index, adata.obs_names)
    levels = levels.loc[levels.mean(axis=1).nlargest(N_ABUNDANT).index]
    sides = np.sign(levels.sub(levels.median(axis=1), axis=0)).stack()

    mv.tl.activity(adata, scale="log", **arguments)
    result = mv.tl.identify(adata)
    measured = sides.reindex(pd.MultiIndex.from_frame(result[["motif", "observation"]])).to_numpy()
    is_confirmed = measured == np.sign(result["activity"])
    rows = {}
    for name, listed in ("FDR < 0.05", result["fdr"] < 0.05), ("calls", result["probability"] > 0.5):
        rows[name] = listed.sum(), is_confirmed[listed].sum(), is_confirmed[listed].mean()
    return pd.DataFrame(rows, ["listed", "confirmed", "share"]).T


def calibration(data, rng):
    """Find how often a family of a given probability is truly active in that direction, in simulated contrasts."""
    arguments = references(data, "human")
    columns = {}
    for n_active, ratio_sd in (1, 0.4), (2.5, 0), (2.5, 0.4), (2.5, 0.8), (8, 0.4):
        options = {"n_active": n_active, "ratio_sd": ratio_sd}
        adata, effects = planted_contrasts(
            transcripts(), arguments["motifs"].table, int(N_PLANTED / n_active), rng, **options
        )
        mv.tl.activity(adata, scale="fold_change", **arguments)
        result = mv.tl.identify(adata)
        truth = effects.set_axis(adata.obs_names).stack()[pd.MultiIndex.from_frame(result[["observation", "motif"]])]
        result["true"] = truth.to_numpy() * result["activity"] > 0
        bins = result.groupby(pd.cut(result["probability"], PROBABILITY_BINS), observed=False)
        columns["stated"] = bins["probability"].mean()
        columns[f"{n_active} active, sd {ratio_sd}"] = bins["true"].mean()
    return pd.DataFrame(columns)


def shuffled(data, rng):
    """Find the share of real observations that have a call when the UTRs are given to the wrong genes."""
    sets = {
        "TCGA": by_sample(data / "benchmark/tcga_rnaseq/mrna.tsv.gz"),
        "tissues": mv.datasets.tissues(),
        "pbmc3k": read_h5ad(data / "benchmark/pbmc3k/data.h5ad"),
    }
    rows = {}
    for name, adata in sets.items():
        sequences = shuffle_genes(transcripts(), list(transcripts()), rng)
        mv.tl.activity(adata, sequences=sequences, motifs=mv.motifs.mirna("human"))
        together = mv.tl.identify(adata).query("probability > 0.5")["observation"].nunique() / adata.n_obs
        singles = (adata[[row]].copy() for row in range(N_ALONE))
        alone = np.mean([(mv.tl.identify(single)["probability"] > 0.5).any() for single in singles])
        rows[name] = together, alone
    return pd.DataFrame(rows, ["identified together", "one at a time"]).T


def replicates(data, rng):
    """Count the perturbations that `tl.compare` finds from two to four replicates, or 20 shallow cells of each."""
    rows = []
    for path in sorted(data.glob("benchmark/*/counts.tsv.gz")):
        obs = table(path.with_name("samples.tsv"))
        if "experiment" not in obs:
            continue
        truth, arguments = perturbed(data, path.parent)
        bulk = by_sample(path)[obs.index].copy()
        bulk.obs["experiment"] = obs["experiment"]
        shares = bulk.X / bulk.X.sum(axis=1, keepdims=True)
        counts = sparse.csr_matrix(rng.poisson(CELL_DEPTH * shares.repeat(N_CELLS, axis=0)).astype("float32"))
        cells = AnnData(counts, {"experiment": obs["experiment"].repeat(N_CELLS).to_numpy()}, bulk.var)
        reference = "control" if "control" in obs["experiment"].to_numpy() else "rest"
        for name, adata, sample_key in ("replicates", bulk, "obs_names"), ("cells of 2,000 UMIs", cells, None):
            mv.tl.activity(adata, scale="counts", **arguments)
            result = mv.tl.compare(adata, "experiment", sample_key=sample_key, reference=reference)
            expected = result.set_index(["group", "motif"]).loc[list(truth["motif"].items())]
            agrees = expected["effect"].to_numpy() * truth["sign"].to_numpy() > 0
            hits = (agrees & (expected["fdr"] < 0.05)).sum()
            called = (agrees & (expected["probability"] > 0.5)).sum()
            rows.append((name, len(expected), hits, called))
    return pd.DataFrame(rows, columns=["design", "experiments", "FDR < 0.05", "called"]).groupby("design").sum()


def tumours(data):
    folder = data / "benchmark/tcga_rnaseq"
    adata = by_sample(folder / "mrna.tsv.gz")
    adata.obs = table(folder / "samples.tsv").loc[adata.obs_names]
    return adata[adata.obs["type"] == "tumour"].copy()


def splits(data, rng, n_splits=100):
    """Find how often anything differs between random sets of tumours of one cancer."""
    adata = tumours(data)
    mv.tl.activity(adata, scale="log", **references(data, "human"))
    designs = [(2, 2), (3, 3), (10, 10), (2, 20)]
    n_needed = max(map(sum, designs))
    cancers = [group.index for _, group in adata.obs.groupby("cancer", observed=True) if len(group) >= n_needed]
    rows = []
    for sizes in designs:
        for split in range(n_splits):
            drawn = rng.choice(cancers[split % len(cancers)], sum(sizes), replace=False)
            adata.obs["side"] = pd.Series(np.repeat(["a", "b"], sizes), drawn)
            result = mv.tl.compare(adata, "side", sample_key="obs_names", reference="b")
            outcomes = (
                (result["fdr"] < 0.05).any(),
                (result["probability"] > 0.5).any(),
                (result["pvalue"] < 0.01).mean(),
            )
            rows.append((str(sizes), *outcomes))
    return pd.DataFrame(rows, columns=["sizes", "any discovery", "any call", "p < 0.01"]).groupby("sizes").mean()


def decoys(data, rng):
    """Find the share of seeds that belong to no miRNA and reach p < 0.01 between real groups."""
    kmers = Benchmark(data, "adjusted", 0).decoys
    motifs = mv.motifs.from_mirnas({kmer: "T" + reverse_complement(kmer) for kmer in kmers})
    designs = {"TCGA cancers": (tumours(data), "human", "cancer", "obs_names")}
    for path in sorted(data.glob("benchmark/*/data.h5ad")):
        adata = read_h5ad(path)
        truth = table(path.with_name("truth.tsv"))
        column = next(name for name in adata.obs if truth.index.isin(adata.obs[name]).all())
        designs[path.parent.name] = adata, truth["species"].iloc[0], column, None
    rows = {}
    for name, (adata, species, column, sample_key) in designs.items():
        for method in "adjusted", "bayesreact", "sylamer":
            mv.tl.activity(adata, sequences=references(data, species)["sequences"], motifs=motifs, method=method)
            tables = {method: mv.tl.compare(adata, column, sample_key=sample_key)}
            if method == "adjusted":
                tables["no background"] = mv.tl.compare(adata, column, sample_key=sample_key, background=False)
                scores_only = AnnData(obs=adata.obs, obsm=dict(adata.obsm), uns=adata.uns)
                tables["scores alone"] = mv.tl.compare(scores_only, column, sample_key=sample_key)
            rows |= {(name, kind): (result["pvalue"] < 0.01).mean() for kind, result in tables.items()}
    return pd.Series(rows).unstack()


def speed(data, rng):
    """Time `tl.identify` beside the scoring, in milliseconds an observation."""
    tissues = mv.datasets.tissues()
    sets = {
        "1 contrast": by_sample(data / "benchmark/mcgeary_hela/logfc.tsv.gz")[:1].copy(),
        "50 tissues": tissues,
        "315 tumours": by_sample(data / "benchmark/tcga_rnaseq/mrna.tsv.gz"),
        "2,638 cells": read_h5ad(data / "benchmark/pbmc3k/data.h5ad"),
    }
    rows = {}
    for name, adata in sets.items():
        arguments = references(data, "human") | {"scale": "fold_change" if adata.n_obs == 1 else "auto"}
        scoring = seconds(lambda adata=adata, arguments=arguments: mv.tl.activity(adata, **arguments), 2)
        naming = seconds(lambda adata=adata: mv.tl.identify(adata), 3)
        rows[name] = 1000 * scoring / adata.n_obs, 1000 * naming / adata.n_obs
    return pd.DataFrame(rows, ["tl.activity", "tl.identify"]).T


if __name__ == "__main__":
    run_parts(__doc__, [perturbations, cohort, calibration, shuffled, replicates, splits, decoys, speed])
