"""Accuracy and speed of `tl.rewiring`, `tl.specific_targets` and `tl.score_targets`.

Usage: python benchmarks/paired.py DATA_FOLDER [simulation] [speed] [large] [spqn] [cancers] [rankings]
       [validation] [target_nulls] [small_nulls] [calibration] [features] [feature_nulls]
"""

import logging
import sys
from functools import partial
from itertools import combinations, product
from pathlib import Path

import mudata
import numpy as np
import pandas as pd
from _common import timed
from _studies import transcripts
from anndata import AnnData
from scipy import stats
from sklearn.metrics import roc_auc_score

import motivity as mv

logging.getLogger("motivity").setLevel(logging.WARNING)

MODALITIES = {"rna": "mrna", "mirna": "mirna"}


def read(path):
    return pd.read_csv(path, sep="\t", index_col=0)


def paired(folder, samples=None):
    mdata = mudata.MuData({mod: AnnData(read(folder / f"{name}.tsv.gz").T) for mod, name in MODALITIES.items()})
    if samples:
        mdata.obs = read(folder / samples).loc[mdata.obs_names]
    return mdata


def report(what, function):
    cpu, wall = timed(function)
    print(f"{what}: {cpu:.3f} s CPU, {wall:.3f} s wall", flush=True)


def calls(mdata):
    """Return each miRNA's p-value by this test, by ANOVA of its targets' correlations, and by summed KS p-values."""
    mv.tl.rewiring(mdata, "group", targets=mdata.uns["targets"], n_permutations=199)
    table = mv.get.rewiring(mdata, by="target")
    rows = {}
    for name, targets in table.groupby("source"):
        values = targets["correlation"].to_numpy().reshape(3, -1)
        ranks = targets["rank"].to_numpy().reshape(3, -1)
        pairwise = [stats.ks_2samp(a, b, method="asymp").pvalue for a, b in combinations(ranks, 2)]
        rows[name] = {"ANOVA": stats.f_oneway(*values).pvalue, "Edgington": stats.irwinhall.cdf(sum(pairwise), 3)}
    tests = mv.get.rewiring(mdata)
    return pd.DataFrame(rows).T.assign(rewiring=tests["pvalue"], published=tests["published_pvalue"])


def simulation(_data):
    """One data set for each of the study's 48 settings, under each kind of baseline."""
    rows = []
    settings = product(["shuffled", "shared", "redrawn"], [30, 50, 70], [40, 60, 80, 100], [0.6, 0.7, 0.8, 0.9])
    for seed, (baseline, n, n_targets, variable) in enumerate(settings):
        mdata = mv.datasets.simulate_rewiring(
            n_samples=[n] * 3, n_targets=n_targets, variable=variable, baseline=baseline, rng=seed
        )
        for method, called in (calls(mdata) <= 0.05).items():
            truth = mdata["mirna"].var["rewired"][called.index]
            rows.append((baseline, n, method, called[truth].mean(), called[~truth].mean()))
    table = pd.DataFrame(rows, columns=["baseline", "n", "method", "TPR", "FPR"])
    print(table.groupby(["baseline", "method"])[["TPR", "FPR"]].mean().eval("F1 = 2 * TPR / (1 + TPR + FPR)").round(3))

    aucs = []
    for seed in range(10):
        mdata = mv.datasets.simulate_targets(rng=seed)
        row = {}
        for name, features in {"with the feature": "feature", "expression only": ()}.items():
            mv.tl.score_targets(mdata, method="genmir3", targets=mdata.uns["targets"], features=features)
            scores = mv.get.target_scores(mdata).merge(mdata.uns["targets"], on=["source", "target"])
            row[name] = roc_auc_score(scores["functional"], scores["log_odds"])
        scores = scored(mdata, mdata.uns["targets"], features="feature")
        scores = scores.merge(mdata.uns["targets"], on=["source", "target"])
        row["default method"] = roc_auc_score(scores["functional"], scores["log_odds"])
        aucs.append(row | {"correlation": roc_auc_score(scores["functional"], -scores["correlation"])})
    print(pd.DataFrame(aucs).agg(["mean", "min", "max"]).round(3))


def speed(data):
    """Time the example of the original package, and target scoring at the size of GenMiR3's study."""
    mdata = paired(data / "dreamir", "groups.tsv")
    marks = read(data / "dreamir/targets.tsv.gz").stack()
    targets = marks[marks > 0].index.to_frame(name=["target", "source"], index=False)
    for _ in range(2):
        report("100 permutations", lambda: mv.tl.rewiring(mdata, "group", targets=targets, n_permutations=100))
        report("1,000 permutations", lambda: mv.tl.rewiring(mdata, "group", targets=targets))
        report("max-dES", lambda: mv.tl.specific_targets(mdata, "miR_1", groups="A", reference="B"))
    small = mv.datasets.simulate_targets()
    for method in ["adjusted", "genmir3"] * 2:
        report(
            f"6,387 pairs, {method}", partial(scored, small, small.uns["targets"], method=method, features="feature")
        )


def breast():
    """Simulate at the size of DReAmiR's study of breast cancer."""
    mdata = mv.datasets.simulate_rewiring(
        n_samples=[560, 205, 185, 80, 34], n_genes=13_846, n_mirnas=584, n_rewired=30, n_targets=500, baseline="shared"
    )
    return mdata, partial(mv.tl.rewiring, mdata, "group", targets=mdata.uns["targets"])


def large(_data):
    mdata, rewiring = breast()
    report("1,000 permutations", rewiring)
    table = mv.get.rewiring(mdata).join(mdata["mirna"].var)
    print(table.assign(called=table["pvalue"] <= 0.05).groupby("rewired")[["called", "n_permutations"]].mean())
    report("max-dES, five groups", lambda: mv.tl.specific_targets(mdata, "miR_1"))
    report("embedding", lambda: mv.tl.specific_targets(mdata, "miR_1", method="embedding"))
    big = mv.datasets.simulate_targets(n_samples=1000, n_genes=14_000, n_mirnas=500, n_pairs=100_000)
    for method in "adjusted", "genmir3":
        report(f"100,000 pairs, {method}", partial(scored, big, big.uns["targets"], method=method, features="feature"))


def spqn(_data):
    _, rewiring = breast()
    for n in (1, 21):
        report(f"SpQN, {n} permutations", partial(rewiring, spqn=True, n_permutations=n))


def tcga(data):
    targets = mv.motifs.targets(data / "reference/targetscan8_human_conserved.tsv.gz", species="human")
    return paired(data / "benchmark/tcga_rnaseq", "samples.tsv"), targets


def cancers(data):
    """Rewiring between TCGA's cancers."""
    mdata, targets = tcga(data)
    tumours = mdata[mdata.obs["type"] == "tumour"].copy()
    report("rewiring", lambda: mv.tl.rewiring(tumours, "cancer", targets=targets))
    table = mv.get.rewiring(tumours).dropna()
    print(f"{len(table)} tested, {sum(table['pvalue'] <= 0.05)} at p <= 0.05, {sum(table['fdr'] <= 0.1)} at FDR <= 0.1")


def compare_rankings(lists, targets):
    adata = AnnData(lists.set_axis([f"list{number}" for number in range(len(lists))]))
    mv.tl.rewiring(adata, None, targets=targets, sequences=transcripts() if targets.needs_sequences else None)
    return mv.get.rewiring(adata).dropna(subset="statistic")


def rankings(data):
    """`groupby=None` on replicates of one contrast, where nothing is rewired, and on different transfections."""
    mdata, targetscan = tcga(data)
    tumours = mdata["rna"].to_df()[mdata.obs["type"] == "tumour"]
    tumours = tumours.loc[:, tumours.mean() > 6]
    rng = np.random.default_rng(1)

    def replicates(first, second):
        """Return three lists of t statistics, each of five tumours against five. No tumour is used twice."""
        shuffled = tumours.sample(frac=1, random_state=rng)
        cancer = mdata.obs["cancer"][shuffled.index]
        x = shuffled[cancer == first][:15].to_numpy().reshape(3, 5, -1)
        y = shuffled[cancer == second][-15:].to_numpy().reshape(3, 5, -1)
        errors = np.sqrt((x.var(axis=1, ddof=1) + y.var(axis=1, ddof=1)) / 5 + 1e-3)
        return pd.DataFrame((x.mean(axis=1) - y.mean(axis=1)) / errors, columns=tumours.columns)

    def summary(tables):
        rates = [np.mean(table["pvalue"] <= 0.05) for table in tables]
        n_called = [int(sum(table["fdr"] <= 0.1)) for table in tables]
        return f"{np.mean(rates):.1%} ({min(rates):.1%} to {max(rates):.1%}) at p <= 0.05; at FDR <= 0.1, {n_called}"

    contrasts = [("ACC", "UVM"), ("UCS", "STAD"), ("CHOL", "ACC"), ("UVM", "UVM"), ("UCS", "UCS")]
    nulls = [replicates(*contrast) for contrast in contrasts * 4]
    databases = {
        "TargetScan": targetscan,
        "30 TargetScan families": targetscan[list(rng.choice(targetscan.table.index, 30, replace=False))],
        "seed matches": mv.motifs.mirna("human"),
        "miRTarBase": mv.motifs.targets(data / "reference/mirtarbase_human.tsv.gz"),
    }
    for name, targets in databases.items():
        tables = [compare_rankings(lists, targets) for lists in nulls[: None if "TargetScan" in name else 5]]
        print(f"replicates, {name}, {len(tables[0])} tested: {summary(tables)}", flush=True)

    truth = read(data / "benchmark/mcgeary_hela/truth.tsv")
    changes = read(data / "benchmark/mcgeary_hela/logfc.tsv.gz").dropna().T
    members = targetscan.table["members"].str.split("/").explode().drop_duplicates()
    families = truth["mirna"].map(pd.Series(members.index, members.to_numpy())).dropna()
    transfected = []
    others = []
    for first in range(len(families)):
        three = families.iloc[np.arange(first, first + 3) % len(families)]
        table = compare_rankings(changes.loc[three.index], targetscan)
        transfected += list(table["fdr"].reindex(three) <= 0.1)
        others.append(table.drop(three, errors="ignore"))
    print(f"transfections: {sum(transfected)} of {len(transfected)} at FDR <= 0.1; other families: {summary(others)}")


def thyroid(data):
    return paired(data / "benchmark/thyroid", "samples.tsv")


def scored(mdata, targets, **options):
    mv.tl.score_targets(mdata, targets=targets, **options)
    return mv.get.target_scores(mdata)


def is_validated(scores, targets, data):
    """Tell which pairs miRTarBase lists with strong evidence."""
    known = pd.read_csv(data / "reference/mirtarbase_human.tsv.gz", sep="\t")
    known = known[known["Support Type"] == "Functional MTI"]
    members = targets.table["members"].str.split("/").explode().drop_duplicates()
    sources = known["miRNA"].map(pd.Series(members.index, members.to_numpy()))
    validated = pd.MultiIndex.from_arrays([sources, known["Target Gene"]])
    return pd.MultiIndex.from_frame(scores[["source", "target"]]).isin(validated)


def validation(data):
    """How well scores find miRTarBase's strong pairs: among all candidates, and among each miRNA's."""
    mdata, targetscan = tcga(data)
    seeds = mv.motifs.mirna("human")
    seeds = seeds[list(seeds.table.index[seeds.table["site"].isin(targetscan.table["site"])])]
    cases = {
        "TCGA": (mdata, targetscan, {}),
        "TCGA, covariates": (mdata, targetscan, {"covariates": ("cancer", "type")}),
        "TCGA, weights alone": (mdata, targetscan, {"features": "weight"}),
        "TCGA, seed sites": (mdata, seeds, {"sequences": transcripts()}),
        "thyroid": (thyroid(data), targetscan, {}),
        "cell types": (paired(data / "benchmark/fantom5_hpa_cell_types"), targetscan, {}),
    }
    rows = {}
    for cancer in ["ACC", "CHOL", "STAD", "UCS", "UVM"]:
        cases[f"TCGA, {cancer}"] = (mdata[mdata.obs["cancer"] == cancer].copy(), targetscan, {})
    for name, (cohort, targets, options) in cases.items():
        results = {}
        for method in "adjusted", "genmir3":
            report(f"{name}, {method}", partial(mv.tl.score_targets, cohort, method=method, targets=targets, **options))
            results[method] = mv.get.target_scores(cohort).sort_values(["source", "target"], ignore_index=True)
        scores = results["adjusted"]
        true = is_validated(scores, targets, data)
        rankings = {method: table["log_odds"] for method, table in results.items()}
        rankings |= {"prior": scores["prior"], "correlation": -scores["correlation"]}
        rankings |= {column: scores[column] for column in ("weight", "site_type") if column in scores}
        for label, score in rankings.items():
            score = score.fillna(score.mean())
            rows[name, label] = {
                "samples": cohort.n_obs,
                "pairs": len(true),
                "validated": true.sum(),
                "AUC": roc_auc_score(true, score),
                "AUC within miRNAs": roc_auc_score(true, score.groupby(scores["source"]).rank(pct=True)),
                "enrichment in the top 1%": true[score >= score.quantile(0.99)].mean() / true.mean(),
            }
    print(pd.DataFrame(rows).T.round(3).to_string())


def with_mirnas(cohort, levels):
    return mudata.MuData({"rna": cohort["rna"], "mirna": AnnData(levels)})


def with_shuffled_names(levels, rng):
    """Exchange only miRNAs that are present, so that scarcity does not do the work."""
    names = levels.columns.to_numpy(copy=True)
    is_present = (levels.mean() > 1).to_numpy()
    names[is_present] = rng.permutation(names[is_present])
    return levels.set_axis(names, axis=1)


def with_shuffled_samples(levels, rng):
    return levels.set_axis(rng.permutation(levels.index))


def target_nulls(data):
    """Probable pairs in real cohorts, and in ten draws of each of three kinds in which there is nothing to find."""
    mdata, targets = tcga(data)
    rng = np.random.default_rng(0)

    def counts(cohort, mirnas, targets):
        cohort = with_mirnas(cohort, mirnas)
        probability = scored(cohort, targets)["probability"]
        pvalues = mv.get.target_scores(cohort, by="mirna")["pvalue"]
        return {
            "pairs": len(probability),
            "above 0.5": sum(probability > 0.5),
            "above 0.9": sum(probability > 0.9),
            "miRNAs at p <= 0.05": float(np.mean(pvalues <= 0.05)),
        }

    def shuffled_names(cohort, levels):
        return counts(cohort, with_shuffled_names(levels, rng), targets)

    def shuffled_samples(cohort, levels):
        return counts(cohort, with_shuffled_samples(levels, rng), targets)

    def random_genes(cohort, levels):
        pairs = targets.pairs.assign(target=rng.choice(cohort["rna"].var_names, len(targets.pairs)))
        pairs["source"] = pairs["source"].map(targets.table["seed"])
        return counts(cohort, levels, mv.motifs.targets(pairs.drop_duplicates(["source", "target"]), species="human"))

    for name, cohort in {"TCGA": mdata, "thyroid": thyroid(data)}.items():
        levels = cohort["mirna"].to_df()
        print(name, "real:", counts(cohort, levels, targets))
        for null in shuffled_names, shuffled_samples, random_genes:
            draws = pd.DataFrame([null(cohort, levels) for _ in range(10)])
            print(name, null.__name__, draws.agg(["mean", "max"]).round(3).to_dict("list"), flush=True)

    scores = scored(mdata, targets).set_index(["source", "target"])["probability"]
    mirnas = mv.get.target_scores(mdata, by="mirna")
    print("miR-200 and ZEB1:", scores["miR-200b-3p", "ZEB1"], "; best of miR-124:", scores["miR-124-3p"].max())
    best = scores.groupby("source").max()[mirnas.index[mirnas["rpm"] < 1]]
    print(f"best pairs of the {len(best)} families that are typically below 1 RPM:", best.nlargest(3).to_dict())
    print(f"{sum(mirnas['probability'] > 0.9)} of {len(mirnas)} families are active with a probability above 0.9")


def small_nulls(data):
    """Find the best pair in each of 25 small cohorts whose genes and miRNAs are from unrelated tumours."""
    mdata, targets = tcga(data)
    levels = mdata["mirna"].to_df()
    rng = np.random.default_rng(1)
    for n_samples in 5, 10, 16, 30:
        draws = []
        for _ in range(25):
            samples, unrelated = rng.choice(mdata.obs_names, (2, n_samples), replace=False)
            cohort = with_mirnas(mdata[samples].copy(), levels.loc[unrelated].set_axis(samples))
            probability = scored(cohort, targets)["probability"]
            draws.append({"best": probability.max(), "above 0.5": sum(probability > 0.5)})
        print(f"{n_samples} samples:", pd.DataFrame(draws).agg(["mean", "max"]).round(3).to_dict("list"), flush=True)


def calibration(_data):
    """Ten simulated cohorts of each size, with hidden factors and 15 active miRNAs among 60."""
    design = {"n_genes": 4000, "n_mirnas": 60, "n_pairs": 12_000, "n_active": 15, "strength": 0.4, "n_factors": 5}
    for n_samples, method in product([30, 60, 200], ["adjusted", "genmir3"]):
        tables = []
        for seed in range(10):
            mdata = mv.datasets.simulate_targets(n_samples=n_samples, rng=seed, **design)
            truth = mdata.uns["targets"]
            scores = scored(mdata, truth, method=method, features="feature")
            tables.append(scores.merge(truth.drop(columns="feature"), on=["source", "target"]))
        table = pd.concat(tables, ignore_index=True)
        bins = table.groupby(pd.cut(table["probability"], [0, 0.1, 0.5, 0.9, 1], include_lowest=True), observed=True)
        recall = np.mean(table["probability"][table["functional"]] > 0.5)
        auc = roc_auc_score(table["functional"], table["log_odds"])
        print(f"{n_samples} samples, {method}: AUC {auc:.3f}, {recall:.0%} of targets above 0.5")
        print(
            bins.agg(pairs=("functional", "size"), said=("probability", "mean"), true=("functional", "mean")).round(3)
        )


def features(data):
    """GenMiR3's comparison of features, on TCGA."""
    mdata, targets = tcga(data)
    mv.tl.score_targets(mdata, method="genmir3", targets=targets, features=(), covariates=("cancer", "type"))
    names = ["energy", "weight", "site_type", "local_au", "position"]
    compare = partial(mv.tl.compare_target_features, mdata, names, targets=targets, sequences=transcripts())
    report("compare_target_features", lambda: print(compare().to_string(float_format="{:.3g}".format)))
    one = {"method": "genmir3", "targets": targets["miR-29a-3p"], "sequences": transcripts(), "features": "energy"}
    report("energies", partial(mv.tl.score_targets, mdata, **one))
    print(mv.get.target_scores(mdata)["energy"].describe())


def feature_nulls(data):
    """Five features in TCGA, and in 12 draws of each of two kinds in which there is nothing to find."""
    mdata, targets = tcga(data)
    levels = mdata["mirna"].to_df()
    names = ["weight", "expression", "site_type", "local_au", "position"]
    rng = np.random.default_rng(0)

    def compared(mirnas):
        cohort = with_mirnas(mdata, mirnas)
        mv.tl.score_targets(cohort, targets=targets, features=())
        return mv.tl.compare_target_features(cohort, names, targets=targets, sequences=transcripts(), n_splits=100)

    print(compared(levels).to_string(float_format="{:.3g}".format))
    for null in with_shuffled_samples, with_shuffled_names:
        draws = pd.concat([compared(null(levels, rng)) for _ in range(12)])
        hits = (draws[["pvalue", "published_pvalue"]] <= 0.05).sum().to_dict()
        largest = draws["likelihood_ratio"].max()
        print(f"{null.__name__}: of {len(draws)}, at p <= 0.05 {hits}; largest ratio {largest:.3g}", flush=True)


if __name__ == "__main__":
    rewiring_parts = (simulation, speed, large, spqn, cancers, rankings)
    scoring_parts = (validation, target_nulls, small_nulls, calibration, features, feature_nulls)
    parts = {part.__name__: part for part in (*rewiring_parts, *scoring_parts)}
    for part in sys.argv[2:] or parts:
        parts[part](Path(sys.argv[1]))
