"""Run the follow-up analyses on real data with nothing to find, and on real positive controls.

`python benchmarks/nulls.py DATA [--parts ...]`, where DATA is the folder that benchmarks/accuracy.py reads.
"""

from itertools import product

import mudata
import numpy as np
import pandas as pd
from _common import run_parts
from _studies import table, transcripts
from accuracy import Benchmark
from anndata import read_h5ad
from calls import by_sample, perturbed, references, tumours

import motivity as mv
from motivity._cli._tables import score_table
from motivity._features.activity._significance import observation_pvalues
from motivity._numerics.methods._registry import METHODS
from motivity._numerics.sites._encoded import reverse_complement

N_SHUFFLES = 20
N_CELLS = 90
N_SETS = 300
LIST_SIZES = 20, 3000
SIZE_CLASSES = " to 200", " to 1,000", " larger"
N_LONGEST = 400
N_TABLES = {1: 4, 2: 3, 5: 2, 15: 2, 50: 1}
"""How many tables to draw of each number of lists."""
LIST_METHODS = "adjusted", "sylamer", "mitea", "cwords", "bayesreact", "mireact"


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
            mv.tl.activity(rna, scale="log", sequences=transcripts(), motifs=motifs)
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


def expression_sets(data, rng):
    """Yield real data with groups to compare. The last three played no part in designing the calibration."""
    folder = data / "benchmark"

    def cells(name, column):
        adata = read_h5ad(folder / name / "data.h5ad")
        adata.obs["group"] = adata.obs[column].astype(str)
        common = adata.obs["group"].isin(adata.obs["group"].value_counts().index[:3])
        return adata[rng.choice(np.flatnonzero(common), N_CELLS, replace=False)].copy()

    def halves(adata, scale):
        """Split the samples along their main difference."""
        values = adata.X if scale == "fold_change" else np.log1p(adata.X)
        first = np.linalg.svd(values - values.mean(axis=0), full_matrices=False)[0][:, 0]
        adata.obs["group"] = np.where(first > np.median(first), "a", "b")
        return adata, scale

    def contrasts(name):
        adata = by_sample(folder / name / "logfc.tsv.gz")
        return halves(adata[:, np.isfinite(adata.X).all(axis=0)].copy(), "fold_change")

    cancers = tumours(data)[::5].copy()
    cancers.obs["group"] = cancers.obs["cancer"]
    yield "GTEx", *halves(by_sample(folder / "gtex_tissues/expr.tsv.gz"), "auto")
    yield "TCGA", cancers, "log"
    yield "McGeary", *contrasts("mcgeary_hela")
    yield "cortex", cells("camp_cortex", "class"), "auto"
    yield "pbmc3k", cells("pbmc3k", "cell_type"), "auto"
    yield "HPA cell types", *halves(by_sample(folder / "fantom5_hpa_cell_types/mrna.tsv.gz"), "auto")
    yield "Liu and Wang", *contrasts("liu_wang_hela")
    yield "Kang", cells("kang_ifnb", "cell_type"), "auto"


def null_motifs(data, rng):
    """Return motif sets that stand for no regulator. Lists are uniform, or follow the genes' counts in miRTarBase."""
    popularity = mirtarbase(data).pairs["target"].value_counts(normalize=True)
    sizes = np.geomspace(*LIST_SIZES, N_SETS).astype(int)
    words = mv.motifs.kmers(6)
    motifs = {"seeds": decoy_seeds(data), "6-mers": words[rng.choice(words.table.index, N_SETS, replace=False)]}
    for name, weights in ("uniform", None), ("popular", popularity.to_numpy()):
        lists = {f"list{i}": rng.choice(popularity.index, n, replace=False, p=weights) for i, n in enumerate(sizes)}
        motifs[name] = mv.motifs.targets(pd.Series(lists).explode().rename_axis("source").reset_index(name="target"))
    return motifs


def mirtarbase(data):
    return mv.motifs.targets(data / "reference/mirtarbase_human.tsv.gz")


def false_alarms(adata, scale, method, is_seeds):
    """Yield each output's name, its motifs, and whether each row passes p < 0.01 or has a 99% interval without 0."""
    has_posterior = method in {"adjusted", "bayesreact", "bayesreact_2p"}
    mv.tl.activity(adata, scale=scale, method=method, **({"interval": 0.99} if has_posterior else {}))
    scores = mv.get.activity(adata)
    everything = {"n": scores.n_vars, "calls_only": False}
    names = np.tile(scores.var_names, scores.n_obs)
    yield "activity", names, np.abs(scores.X).ravel() > -np.log(0.01)
    tables = {
        "per sample": mv.get.top_regulators(adata, **everything),
        "compare": mv.tl.compare(adata, "group", sample_key="obs_names"),
    }
    if is_seeds:
        tables["per group"] = mv.get.top_regulators(adata, "group", **everything)
        tables["command line"] = score_table(adata, long=False)[0]
    for name, found in tables.items():
        yield name, found["motif"], found["pvalue"] < 0.01
    if has_posterior:
        yield "interval", names, (scores.layers["lower"] * scores.layers["upper"]).ravel() > 0
        pooled = mv.tl.pool(adata, "group", interval=0.99)
        yield "pool", pooled["motif"], pooled["lower"] * pooled["upper"] > 0


def null_shares(adata, scale, motif_sets, methods):
    """Return the % of false alarms by method and output, for each kind of motif and class of list."""
    rows = []
    for kind, motifs in motif_sets.items():
        mv.pp.add_motifs(adata, motifs, sequences=transcripts())
        classes = pd.Series(kind, motifs.table.index)
        if "n_targets" in motifs.table:
            classes += pd.cut(motifs.table["n_targets"], [0, 200, 1000, np.inf], labels=SIZE_CLASSES).astype(str)
        for method in methods:
            for output, names, is_alarm in false_alarms(adata, scale, method, kind == "seeds"):
                shares = pd.Series(np.asarray(is_alarm)).groupby(classes[names].to_numpy()).mean()
                rows += [(method, output, name, 100 * share) for name, share in shares.items()]
    rows = pd.DataFrame(rows, columns=["method", "output", "motifs", "%"])
    return rows.pivot_table("%", ["method", "output"], "motifs", sort=False)


def positive_controls(data, methods):
    """Count McGeary's miRNAs that come first and have FDR < 0.05, and give -log10 p of two tissues' miRNAs."""
    truth, arguments = perturbed(data, data / "benchmark/mcgeary_hela")
    transfections = by_sample(data / "benchmark/mcgeary_hela/logfc.tsv.gz")[truth.index].copy()
    tissues = by_sample(data / "benchmark/gtex_tissues/expr.tsv.gz")
    rows = {}
    for kind, motifs in ("families", arguments["motifs"]), ("miRTarBase", mirtarbase(data)):
        expected = truth["motif" if kind == "families" else "mirna"]
        expected = expected[expected.isin(motifs.table.index)]
        for adata in transfections, tissues:
            mv.pp.add_motifs(adata, motifs, sequences=transcripts())
        for method in methods:
            mv.tl.activity(transfections, scale="fold_change", method=method)
            best = mv.get.top_regulators(transfections, n=1, direction="up", calls_only=False).set_index("group")
            best = best.loc[expected.index]
            is_first = best["motif"] == expected
            row = {"of": len(expected), "first": is_first.sum(), "found": (is_first & (best["fdr"] < 0.05)).sum()}
            mv.tl.activity(tissues, method=method)
            listed = mv.get.top_regulators(tissues, n=len(motifs), calls_only=False).set_index(["group", "motif"])
            for tissue, mirna in ("Liver", "hsa-miR-122-5p"), ("Muscle", "hsa-miR-1-3p"):
                own = listed.loc[tissue, motifs[mirna].table.index[0]]
                row[tissue] = -np.sign(own["activity"]) * np.log10(max(own["pvalue"], 1e-300))
            rows[kind, method] = row
    return pd.DataFrame(rows).T


def published(data, rng):
    """Find the % of arbitrary motifs at p < 0.01, or with a 99% interval that excludes zero, under every method."""
    print(positive_controls.__doc__, positive_controls(data, METHODS).round(1).to_string(), "", sep="\n", flush=True)
    motif_sets = null_motifs(data, rng)
    sets = expression_sets(data, rng)
    return pd.concat({name: null_shares(adata, scale, motif_sets, METHODS) for name, adata, scale in sets})


def filtered(pairs, names):
    return mv.motifs.targets(pairs[pairs["source"].isin(names)])


def databases(data):
    """Return the pairs of miRTarBase's longest lists, and of TargetScan."""
    known = mirtarbase(data)
    predicted = mv.motifs.targets(data / "reference/targetscan8_human_conserved.tsv.gz", species="human")
    return {"miRTarBase": known[known.table["n_targets"].nlargest(N_LONGEST).index], "TargetScan": predicted}


def few_lists(data, rng):
    """Find the % of scores at p < 0.01 in tables of a few lists, whose genes were permuted in the whole database."""
    samples = {
        "GTEx": by_sample(data / "benchmark/gtex_tissues/expr.tsv.gz")[::2].copy(),
        "TCGA": tumours(data)[::12].copy(),
    }
    rows = []
    for database, motifs in databases(data).items():
        pairs = motifs.pairs.assign(target=lambda pairs: rng.permutation(pairs["target"]))
        pairs = pairs.drop_duplicates(["source", "target"])
        for n_lists, n_tables in N_TABLES.items():
            tables = [filtered(pairs, rng.choice(motifs.table.index, n_lists, replace=False)) for _ in range(n_tables)]
            for (name, adata), few in product(samples.items(), tables):
                mv.pp.add_motifs(adata, few, sequences=transcripts())
                for method in LIST_METHODS:
                    mv.tl.activity(adata, method=method)
                    share = np.mean(observation_pvalues(adata, "activity") < 0.01)
                    rows.append((database, name, n_lists, method, 100 * share))
    rows = pd.DataFrame(rows, columns=["table", "data", "lists", "method", "%"])
    return rows.pivot_table("%", ["table", "data", "lists"], "method", sort=False)


def few_lists_controls(data, rng):
    """Score McGeary's miRNAs, each in a table with a few others: % first, also at FDR < 0.05, and others opposed."""
    truth, _ = perturbed(data, data / "benchmark/mcgeary_hela")
    transfections = by_sample(data / "benchmark/mcgeary_hela/logfc.tsv.gz")[truth.index].copy()
    rows = []
    for database, motifs in databases(data).items():
        expected = truth["mirna" if database == "miRTarBase" else "motif"]
        expected = expected[expected.isin(motifs.table.index)][::2]
        others = motifs.table.index.difference(expected)
        for n_lists, (sample, own) in product(N_TABLES, expected.items()):
            adata = transfections[[sample]].copy()
            few = filtered(motifs.pairs, [own, *rng.choice(others, n_lists - 1, replace=False)])
            mv.pp.add_motifs(adata, few, sequences=transcripts())
            for method in LIST_METHODS:
                mv.tl.activity(adata, scale="fold_change", method=method)
                found = mv.get.top_regulators(adata, n=n_lists, calls_only=False).set_index("motif")
                is_first = found["activity"].idxmax() == own
                is_opposed = (found["activity"] < 0) & (found["pvalue"] < 0.01)
                figures = is_first, is_first and found.loc[own, "fdr"] < 0.05, is_opposed.drop(own).mean()
                rows.append((database, n_lists, method, *(100 * np.array(figures))))
    rows = pd.DataFrame(rows, columns=["table", "lists", "method", "first", "found", "opposed"])
    return rows.groupby(["table", "method", "lists"], sort=False).mean().unstack()


if __name__ == "__main__":
    mudata.set_options(pull_on_update=False)
    run_parts(__doc__, [correlations, pools, published, few_lists, few_lists_controls])
