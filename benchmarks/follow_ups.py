"""Run discovery, rewiring and the views of one motif on real data with nothing to find, and on real positive controls.

`python benchmarks/follow_ups.py DATA [--parts ...]`, where DATA is the folder that benchmarks/accuracy.py reads.
"""

from functools import cache
from itertools import combinations, product

import matplotlib.pyplot as plt
import mudata
import numpy as np
import pandas as pd
from _common import run_parts
from _studies import site, table, transcripts
from anndata import AnnData, read_h5ad
from calls import by_sample, perturbed, references, tumours
from nulls import decoy_seeds
from paired import tcga

import motivity as mv

METHODS = ["adjusted", "mixmir", "linear", "mireduce", "sylamer", "cwords"]
MODELS = ["adjusted", "bayesreact", "bayesreact_2p"]
CANCERS = ["ACC", "UVM", "UCS", "CHOL"]
LEAST_MEAN_COUNT = 30
LEAST_DETECTED = 0.5
N_DRAWS = 10
N_CHECKS = 40
ROUNDING = 1e-6


def as_contrasts(changes):
    return AnnData(changes, uns={"scale": "fold_change"})


@cache
def replicates(data):
    """Return the differences between two libraries of one transfection, for each of McGeary's miRNAs."""
    counts = by_sample(data / "benchmark/mcgeary_hela/counts.tsv.gz").to_df()
    counts = counts.loc[:, counts.mean() > LEAST_MEAN_COUNT]
    depths = counts.sum(axis=1)
    logs = np.log2(1 + counts.mul(depths.mean() / depths, axis=0))
    libraries = logs.groupby(table(data / "benchmark/mcgeary_hela/samples.tsv")["experiment"])
    return libraries.first() - libraries.last()


def experiments(data, study):
    """Return a study's fold changes, its perturbed miRNAs, and the arguments that score them."""
    truth, arguments = perturbed(data, data / "benchmark" / study)
    changes = by_sample(data / "benchmark" / study / "logfc.tsv.gz")[truth.index].to_df().dropna(axis=1)
    return as_contrasts(changes), truth, arguments


def discoveries(data, options, studies):
    """Count the differences between replicates that have a word at FDR < 0.05, and the miRNAs whose site has."""
    found = mv.tl.discover(as_contrasts(replicates(data)), sequences=transcripts(), **options).query("fdr < 0.05")
    row = {f"replicates ({len(replicates(data))})": found["contrast"].nunique()}
    for study in studies:
        adata, truth, arguments = experiments(data, study)
        found = mv.tl.discover(adata, sequences=arguments["sequences"], **options).query("fdr < 0.05")
        own = truth.loc[found["contrast"]]
        is_site = [word in site(mirna) + "A" for word, mirna in zip(found["motif"], own["sequence"], strict=True)]
        is_right = np.array(is_site, bool) & (found["activity"] * own["sign"].to_numpy() > 0)
        row[f"{study.split('_')[0]} ({len(truth)})"] = found["contrast"][is_right].nunique()
    return row


def words(data, rng):
    """Count the contrasts with a 6-mer at FDR < 0.05: any between replicates, and the miRNA's site in perturbations."""
    studies = ["liu_wang_hela", "selbach_hela", "agarwal_fly", "amin_mir218_ko", "eichhorn_mir122_ko"]
    return pd.DataFrame({method: discoveries(data, {"method": method}, studies) for method in METHODS}).T


def lengths(data, rng):
    """Count the same for other lengths of word."""
    runs = product(["adjusted", "linear", "sylamer", "cwords"], [4, 5, 7, 8])
    return pd.DataFrame({(m, k): discoveries(data, {"method": m, "k": k}, ["selbach_hela"]) for m, k in runs}).T


def thresholds(data, rng):
    """Find the share of contrasts in which one of the five curves drawn crosses the dashed lines."""
    sets = {"replicates": as_contrasts(replicates(data)), "transfections": experiments(data, "mcgeary_hela")[0]}
    rows = []
    for plot, (kind, adata) in product([mv.pl.landscape, mv.pl.running_sum], sets.items()):
        for name in adata.obs_names:
            *curves, _, line = plot(adata, sequences=transcripts(), contrast=name, show=False).lines
            highest = max(np.abs(curve.get_ydata()).max() for curve in curves)
            rows.append((plot.__name__, kind, highest > line.get_ydata()[0] + ROUNDING))
            plt.close("all")
    return pd.DataFrame(rows, columns=["plot", "data", "crosses"]).pivot_table("crosses", "plot", "data")


@cache
def cohort(data):
    mdata, targets = tcga(data)
    return mdata[mdata.obs["type"] == "tumour"].copy(), targets


def rewire(data, rna, mirna, labels, n_permutations=1):
    mdata = mudata.MuData({"rna": rna.copy(), "mirna": mirna.copy()})
    mdata.obs["group"] = np.asarray(labels, str)
    mv.tl.rewiring(mdata, "group", targets=cohort(data)[1], n_permutations=n_permutations, scale="log")
    return mdata


def of_cancers(data, cancers):
    own = cohort(data)[0]
    own = own[own.obs["cancer"].isin(cancers)]
    return own["rna"].copy(), own["mirna"].copy(), own.obs["cancer"].to_numpy(str)


def misnamed(mirna, rng):
    """Shuffle the names of the miRNAs that most samples have."""
    names = mirna.var_names.to_numpy(copy=True)
    is_detected = np.mean(mirna.X > 0, axis=0) > LEAST_DETECTED
    names[is_detected] = rng.permutation(names[is_detected])
    return AnnData(mirna.to_df().set_axis(names, axis=1))


def half_uncoupled(data, rng):
    """Halve the tumours at random, and shuffle the miRNAs' samples within each cancer of one half."""
    rna, mirna, cancer = of_cancers(data, cohort(data)[0].obs["cancer"].unique())

    def without_cancer(logs):
        return (logs - logs.groupby(cancer).transform("mean") + logs.mean()).to_numpy(copy=True)

    rna.X = without_cancer(rna.to_df())
    mirna.X = np.exp(without_cancer(np.log1p(mirna.to_df())))
    is_shuffled = rng.permutation(rna.n_obs) % 2 == 1
    for name in np.unique(cancer):
        rows = np.flatnonzero(is_shuffled & (cancer == name))
        mirna.X[rows] = mirna.X[rng.permutation(rows)]
    return rna, mirna, np.where(is_shuffled, "shuffled", "intact")


def rewired(data, runs, n_permutations=1):
    """Summarise runs, each a name and the inputs of `rewire`."""
    rows = []
    for name, *inputs in runs:
        mdata = rewire(data, *inputs, n_permutations)
        found = mv.get.rewiring(mdata).dropna(subset="pvalue")
        pairwise = mv.get.rewiring(mdata, by="contrast")["pvalue"]
        hits = found.index[found["fdr"] <= 0.1]
        shares = [np.mean(pvalues <= 0.05) for pvalues in (found["pvalue"], pairwise, found["published_pvalue"])]
        rows.append((name, 1, *shares, len(hits) > 0, len(hits), "miR-29a-3p" in hits, "miR-122-5p" in hits))
    means = ["p <= 0.05", "pairwise", "published"]
    counts = ["with any at FDR <= 0.1", "hits", "miR-29", "miR-122"]
    by_name = pd.DataFrame(rows, columns=["data", "runs", *means, *counts]).groupby("data", sort=False)
    figures = by_name[means].mean().join(by_name[["runs", *counts]].sum())
    return figures if n_permutations > 1 else figures.drop(columns="published")


def random_groups(data, rng):
    """Test TargetScan's families for rewiring between two or three random groups of one cancer."""

    def runs():
        for cancer, n_groups, _ in product(CANCERS[:3], [2, 3], range(5)):
            rna, mirna, _ = of_cancers(data, [cancer])
            yield "random groups", rna, mirna, rng.permutation(rna.n_obs) % n_groups

    return rewired(data, runs())


def shuffled_names(data, rng):
    """Test them between real cancers, with the names of the detected miRNAs shuffled."""

    def runs():
        for cancers in [*combinations(CANCERS, 2), CANCERS] * 3:
            rna, mirna, cancer = of_cancers(data, cancers)
            yield "shuffled names", rna, misnamed(mirna, rng), cancer

    return rewired(data, runs(), n_permutations=39)


def rewiring(data, rng):
    """Test them where half the tumours are uncoupled from their miRNAs, and in bile duct tumours against others."""
    uncoupled = [("one half uncoupled", *half_uncoupled(data, rng)) for _ in range(N_DRAWS)]
    # Bile duct tumours hold varying amounts of liver, and so of miR-122.
    cancers = [(f"CHOL against {other}", *of_cancers(data, ["CHOL", other])) for other in CANCERS[:3]]
    return rewired(data, uncoupled + cancers)


def specific_targets(data, rng):
    """Find the genes given to miR-29 in one half of the tumours, and the share with strong evidence in miRTarBase."""
    known = pd.read_csv(data / "reference/mirtarbase_human.tsv.gz", sep="\t")
    is_strong = known["miRNA"].str.fullmatch("hsa-miR-29[abc]-3p") & known["Support Type"].eq("Functional MTI")
    rows = []
    for _ in range(N_DRAWS):
        mdata = rewire(data, *half_uncoupled(data, rng))
        chosen = {("all targets", ""): mv.get.rewiring(mdata, by="target", mirnas="miR-29a-3p")["target"].unique()}
        for method in "max_des", "embedding":
            mv.tl.specific_targets(mdata, "miR-29a-3p", method=method)
            found = mv.get.specific_targets(mdata)
            chosen |= {(method, half): found["target"][found["group"] == half] for half in ("intact", "shuffled")}
        for key, genes in chosen.items():
            rows.append((*key, len(genes), np.isin(genes, known["Target Gene"][is_strong]).sum()))
    means = pd.DataFrame(rows, columns=["method", "half", "genes", "validated"]).groupby(["method", "half"]).mean()
    return means.assign(share=means["validated"] / means["genes"])


def dealt_words(data, rng):
    """Find how often the test of all families together, with `null_key`, gives p <= 0.05 in TCGA."""
    rna, mirna, _ = of_cancers(data, cohort(data)[0].obs["cancer"].unique())
    mv.tl.activity(rna, scale="log", sequences=transcripts(), motifs=mv.motifs.kmers(7), key_added="words")
    mv.tl.activity(rna, scale="log", **references(data, "human"))
    rows = []
    for kind in ["real", *["shuffled names"] * N_CHECKS]:
        mdata = mudata.MuData({"rna": rna, "mirna": mirna if kind == "real" else misnamed(mirna, rng)})
        found = mv.tl.correlate_mirna(mdata, null_key="words", n_permutations=199, rng=rng)
        pvalues = rna.uns["motivity"]["correlations"]["correlation"]["test"]["pvalue"]
        rows.append((kind, *(pvalues <= 0.05), np.mean(found["pvalue_words"] <= 0.05)))
    return pd.DataFrame(rows, columns=["names", "mean", "90th percentile", "pvalue_words"]).groupby("names").mean()


def intervals(data, rng):
    """Find the share of 90% credible intervals that exclude zero: for decoys, and for transfected miRNAs."""
    nulls = {
        "TCGA": tumours(data)[::3].copy(),
        "replicates": as_contrasts(replicates(data)),
        "transfections": experiments(data, "liu_wang_hela")[0],
        "cortex": read_h5ad(data / "benchmark/camp_cortex/data.h5ad"),
        "blood cells": read_h5ad(data / "benchmark/pbmc3k/data.h5ad")[::10].copy(),
    }
    for adata in nulls.values():
        mv.pp.add_motifs(adata, decoy_seeds(data), sequences=transcripts())
    transfections, truth, arguments = experiments(data, "liu_wang_hela")
    mv.pp.add_motifs(transfections, arguments["motifs"][list(truth["motif"].unique())], sequences=transcripts())
    rows = {}
    for method in MODELS:
        row = rows[method] = {}
        for name, adata in nulls.items():
            mv.tl.activity(adata, method=method, interval=0.9)
            row[name] = np.mean(adata.obsm["activity_lower"] * adata.obsm["activity_upper"] > 0)
        mv.tl.activity(transfections, method=method, interval=0.9)
        lower = mv.get.activity(transfections).to_df("lower")
        row["transfected"] = np.mean([lower.loc[name, motif] > 0 for name, motif in truth["motif"].items()])
    return pd.DataFrame(rows).T


def predictive(data, rng):
    """Find the share of bins inside the 90% predictive band, and whether the last bin's band excludes no effect."""
    adata, truth, arguments = experiments(data, "liu_wang_hela")
    decoys = decoy_seeds(data)
    cells = read_h5ad(data / "benchmark/camp_cortex/data.h5ad")
    samples = tumours(data)[::3].copy()
    seeds = decoys.table.index[:N_CHECKS]
    families = arguments["motifs"][list(truth["motif"].unique())]
    cases = {
        "decoys, a tumour": (samples, decoys, seeds, samples.obs_names),
        "decoys, a cell": (cells, decoys, seeds, cells.obs_names),
        "decoys, 10 tumours": (samples, decoys, seeds, [samples.obs_names[:10]] * N_DRAWS),
        "transfected": (adata, families, truth["motif"], truth.index),
    }
    rows = []
    for kind, (own, motifs, names, subsets) in cases.items():
        mv.pp.add_motifs(own, motifs, sequences=transcripts())
        for method in MODELS:
            mv.tl.activity(own, method=method)
            for motif, subset in zip(names, subsets, strict=False):
                bins = mv.tl.predictive_check(own, motif, subset, n_draws=100, rng=rng)
                is_inside = bins["observed"].between(bins["posterior_lower"], bins["posterior_upper"])
                rows.append((method, kind, is_inside.mean(), bins.eval("posterior_lower > null").iloc[-1]))
    return (
        pd.DataFrame(rows, columns=["method", "data", "inside", "last bin raised"]).groupby(["method", "data"]).mean()
    )


def posterior(data, rng):
    """Sample miR-124's posterior in 25 transfections, and set the draws beside the exact mean and sd."""
    adata, truth, arguments = experiments(data, "liu_wang_hela")
    mv.pp.add_motifs(adata, arguments["motifs"]["miR-124-3p"], sequences=transcripts())
    is_own = (truth["motif"] == "miR-124-3p").to_numpy()
    rows = {}
    for method in MODELS:
        mv.tl.activity(adata, method=method)
        fit = mv.tl.sample_posterior(adata, "miR-124-3p", rng=rng, chains=2, progressbar=False)
        draws = fit.posterior["effect"].to_numpy().reshape(-1, adata.n_obs)
        sds = adata.obsm["activity_sd"][:, 0]
        lower = np.quantile(draws, 0.05, axis=0)
        rows[method] = {
            "worst error of the mean, in sds": np.max(
                np.abs(draws.mean(axis=0) - adata.obsm["activity_mean"][:, 0]) / sds
            ),
            "worst error of the sd": np.max(np.abs(draws.std(axis=0) / sds - 1)),
            "own interval above zero": np.mean(lower[is_own] > 0),
        }
    return pd.DataFrame(rows).T


if __name__ == "__main__":
    mudata.set_options(pull_on_update=False)
    of_words = [words, lengths, thresholds]
    of_pairs = [random_groups, shuffled_names, rewiring, specific_targets, dealt_words]
    run_parts(__doc__, [*of_words, *of_pairs, intervals, predictive, posterior])
