"""Run the follow-up analyses on real data with nothing to find, and on real positive controls.

`python benchmarks/nulls.py DATA [--parts ...]`, where DATA is the folder that benchmarks/accuracy.py reads.
"""

import mudata
import numpy as np
import pandas as pd
from _common import run_parts
from accuracy import Benchmark, table, utrs
from anndata import read_h5ad
from calls import by_sample, perturbed, references, tumours

import motivity as mv
from motivity.sequences._encoded import reverse_complement

N_SHUFFLES = 20


def decoy_seeds(data):
    words = Benchmark(data, "adjusted", 0).decoys
    return mv.motifs.from_mirnas({word: "T" + reverse_complement(word) for word in words})


def correlations(data, rng):
    """Count the TCGA families that follow their measured level: as they are, misnamed, and with arbitrary seeds."""
    folder = data / "benchmark/tcga_rnaseq"
    rna = by_sample(folder / "mrna.tsv.gz")
    rna.obs = table(folder / "samples.tsv").loc[rna.obs_names]
    arguments = references(data, "human")
    families = arguments["motifs"].table
    unused = mv.motifs.kmers(7).table["site"]
    unused = unused[~unused.str[1:].isin(families["site"].str[1:])]
    rows = []
    for kind in ["real", *["shuffled names"] * N_SHUFFLES, *["arbitrary seeds"] * N_SHUFFLES]:
        mirna = by_sample(folder / "mirna.tsv.gz")
        if kind == "real":
            mv.tl.activity(rna, scale="log", **arguments)
        elif kind == "shuffled names":
            mirna.var_names = rng.permutation(mirna.var_names)
        else:
            seeds = ["T" + reverse_complement(word) for word in rng.choice(unused, len(families), replace=False)]
            motifs = mv.motifs.from_mirnas(dict(zip(families["members"].str.split("/").str[0], seeds, strict=True)))
            mv.tl.activity(rna, scale="log", sequences=utrs(), motifs=motifs)
        mdata = mudata.MuData({"rna": rna, "mirna": mirna})
        for covariates in [], ["cancer"]:
            found = mv.tl.correlate_mirna(mdata, covariates=covariates)
            is_hit = found["fdr"] < 0.05
            shares = (found[["pvalue", "pvalue_samples"]] < 0.01).mean()
            counts = is_hit.sum(), (is_hit & (found["correlation"] > 0)).sum(), is_hit.any()
            rows.append((kind, str(covariates), *counts, *shares))
    columns = ["names", "covariates", "FDR < 0.05", "positive", "any", "p < 0.01", "the same, by samples"]
    return pd.DataFrame(rows, columns=columns).groupby(["names", "covariates"]).mean()


def pools(data, rng):
    """Find the share of decoys whose 95% interval excludes zero, and miR-124's interval where it is expected."""
    rows = {}
    for path in sorted(data.glob("benchmark/*/data.h5ad")):
        adata = read_h5ad(path)
        truth = table(path.with_name("truth.tsv"))
        column = next(name for name in adata.obs if truth.index.isin(adata.obs[name]).all())
        arguments = references(data, truth["species"].iloc[0])
        mv.tl.activity(adata, sequences=arguments["sequences"], motifs=decoy_seeds(data))
        # The decoys' first principal component stands in for a trajectory, and is the hardest one for them.
        scores = adata.obsm["activity_decoys"] - adata.obsm["activity_decoys"].mean(axis=0)
        adata.obs["time"] = np.linalg.svd(scores, full_matrices=False)[0][:, 0]
        fits = {
            "by type": mv.tl.pool(adata, column),
            "no background": mv.tl.pool(adata, column, background=False),
            "along a trajectory": mv.tl.pool(adata, along="time"),
        }
        rows[path.parent.name] = {name: (fit["lower"] * fit["upper"] > 0).mean() for name, fit in fits.items()}
        if "124" in truth["mirna"].iloc[0]:
            mv.tl.activity(adata, sequences=arguments["sequences"], motifs=arguments["motifs"]["miR-124-3p"])
            fit = mv.tl.pool(adata, column).set_index("group").loc[truth.index[0]]
            rows[path.parent.name] |= {"miR-124 lower": fit["lower"], "miR-124 upper": fit["upper"]}
    return pd.DataFrame(rows).T


def published(data, rng):
    """Find the share of decoys at p < 0.01, and of McGeary's miRNAs that come first and pass Bonferroni's test."""
    sets = {"TCGA": tumours(data)[::3].copy(), "cortex": read_h5ad(data / "benchmark/camp_cortex/data.h5ad")}
    for adata in sets.values():
        mv.pp.add_motifs(adata, decoy_seeds(data), sequences=utrs())
    truth, arguments = perturbed(data, data / "benchmark/mcgeary_hela")
    transfections = by_sample(data / "benchmark/mcgeary_hela/logfc.tsv.gz")[truth.index].copy()
    mv.pp.add_motifs(transfections, **arguments)
    rows = {}
    for method in "cwords", "mitea":
        for calibrate in True, False:
            row = rows[method, calibrate] = {}
            for name, adata in sets.items():
                mv.tl.activity(adata, method=method, calibrate=calibrate)
                row[name] = np.mean(np.abs(adata.obsm["activity"]) > -np.log(0.01))
            mv.tl.activity(transfections, scale="fold_change", method=method, calibrate=calibrate)
            scores = mv.get.activity(transfections).to_df()
            is_first = scores.idxmax(axis=1) == truth["motif"]
            row["first"] = is_first.mean()
            row["and significant"] = (is_first & (scores.max(axis=1) > -np.log(0.05 / scores.shape[1]))).mean()
    return pd.DataFrame(rows).T


if __name__ == "__main__":
    mudata.set_options(pull_on_update=False)
    run_parts(__doc__, [correlations, pools, published])
