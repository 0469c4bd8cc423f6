"""Time the published methods, and seek transfected miRNAs with them: `python benchmarks/rivals.py DATA [PART ...]`.

Times are CPU seconds after compilation. DATA holds `benchmark/mcgeary_hela`, `benchmark/tcga_rnaseq` and
`reference/mirtarbase_human.tsv.gz`.
"""

import argparse
import logging
import time
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from _common import cells, samples, timed
from _studies import transcripts
from anndata import AnnData
from scipy.stats import false_discovery_control

import motivity as mv
from motivity._numerics.sites._encoded import reverse_complement

logging.getLogger("motivity").setLevel(logging.WARNING)


def cpu_seconds(function, *arguments, **options):
    return timed(lambda: function(*arguments, **options)).cpu


def contrasts(n_contrasts, n_genes=None):
    genes = list(transcripts())[:n_genes]
    values = np.random.default_rng(0).normal(size=(n_contrasts, len(genes)))
    return AnnData(values, var=pd.DataFrame(index=genes), uns={"scale": "fold_change"})


def discovery(_):
    def report(method, n_genes=None, n_contrasts=1, **options):
        run = partial(mv.tl.discover, sequences=transcripts(), method=method, **options)
        run(contrasts(1, 1100 if method == "mixmir" else 200))
        seconds = cpu_seconds(run, contrasts(n_contrasts, n_genes))
        print(
            f"{method}, {n_genes or len(transcripts()):,} UTRs, {n_contrasts} contrasts, {options}: {seconds:.2f} s",
            flush=True,
        )

    for method in "sylamer", "cwords", "mixmir":
        report(method, 4000)
    for method in "adjusted", "linear", "mireduce", "sylamer", "cwords", "mixmir":
        report(method)
    for n_contrasts in 1, 6:
        report("sylamer", None, n_contrasts, k=7, step=len(transcripts()) // 200)


def long_words(_):
    seconds = cpu_seconds(mv.tl.discover, contrasts(1), sequences=transcripts(), method="mixmir", k=8)
    print(f"mixmir, {len(transcripts()):,} UTRs, 8-mers: {seconds:.1f} s")


def activity(data):
    warm_up = cells(10, list(transcripts())[:200])
    mv.pp.add_motifs(warm_up, mv.motifs.kmers(4), sequences=transcripts())

    def report(label, adata, motifs, methods, **options):
        mv.pp.add_motifs(adata, motifs, **options)
        for method in methods:
            mv.tl.activity(warm_up, method=method)
            each = cpu_seconds(mv.tl.activity, adata.copy(), method=method, scale="counts") / adata.n_obs
            per_motif = each / len(motifs)
            print(f"{method}, {adata.n_obs} {label}: {each * 1e3:.1f} ms each, {per_motif * 1e6:.2f} µs per motif")

    methods = ["mireact", "sylamer", "cwords", "mitea"]
    families = mv.motifs.mirna("human")
    report("samples, 7-mers", samples(40, transcripts()), mv.motifs.kmers(7), methods[:3], sequences=transcripts())
    report("samples, seed families", samples(100, transcripts()), families, methods, sequences=transcripts())
    targets = mv.motifs.targets(data / "reference/mirtarbase_human.tsv.gz")
    label = f"samples of 15,000 genes, {len(targets):,} miRNAs, {len(targets.pairs):,} pairs"
    report(label, samples(100, list(transcripts())[:15_000]), targets, ["mitea"])


def recovery(data):
    """Print the rank of each transfected miRNA among all families, and of its best site among all 6-mers."""
    folder = data / "benchmark/mcgeary_hela"
    truth = pd.read_csv(folder / "truth.tsv", sep="\t", index_col=0)
    changes = pd.read_csv(folder / "logfc.tsv.gz", sep="\t", index_col=0)[truth.index].dropna().T
    adata = AnnData(changes, uns={"scale": "fold_change"})
    ranks = {}
    sites = truth["sequence"].map(lambda mirna: reverse_complement(mirna[1:8].replace("U", "T")))

    def among_motifs(method, names):
        mv.tl.activity(adata, method=method)
        places = mv.get.activity(adata).to_df().rank(axis=1, ascending=False, method="max")
        return {row: places.loc[row, name] for row, name in names.items() if name in places}

    words = sorted({*mv.motifs.mirna("human").table["site"], *sites})
    mv.pp.add_motifs(
        adata, mv.motifs.from_mirnas({w: "T" + reverse_complement(w) for w in words}), sequences=transcripts()
    )
    for method in "adjusted", "bayesreact", "mireact", "sylamer", "cwords", "mitea":
        ranks[method] = among_motifs(method, sites)
    mv.pp.add_motifs(adata, mv.motifs.targets(data / "reference/mirtarbase_human.tsv.gz"))
    ranks["mitea, miRTarBase"] = among_motifs("mitea", truth["mirna"])
    mirnas = truth["sequence"].to_dict()
    for method in "adjusted", "mixmir", "linear", "mireduce", "sylamer", "cwords":
        start = time.process_time()
        site_ranks = {}
        n_significant = 0
        for name, table in mv.tl.discover(adata, sequences=transcripts(), method=method, mirnas=mirnas).groupby(
            "contrast"
        ):
            is_site = table["motif"].isin([sites[name][1:], sites[name][:-1], sites[name][2:] + "A"])
            site_ranks[name] = next(iter(1 + np.flatnonzero(is_site & (table["activity"] > 0))), np.nan)
            n_significant += (is_site & (table["activity"] > 0) & (table["fdr"] < 0.05)).any()
        print(f"discover {method}: {time.process_time() - start:.1f} s, {n_significant} at FDR < 0.05", flush=True)
        ranks[f"discover {method}"] = site_ranks
    print(pd.DataFrame(ranks).T.rename(columns=lambda name: name[5:]).astype("Int64").to_string())


def halves(data):
    """Count the k-mers found between random sets of 3 or 20 tumours of one cancer, before and after calibration."""
    folder = data / "benchmark/tcga_rnaseq"
    logs = pd.read_csv(folder / "mrna.tsv.gz", sep="\t", index_col=0).T
    logs = logs.loc[:, logs.median() > 5]
    tumours = pd.read_csv(folder / "samples.tsv", sep="\t", index_col=0).query("type == 'tumour'")
    rng = np.random.default_rng(1)
    changes = {}
    for cancer, n, repeat in product(["ACC", "UVM", "UCS"], [3, 20], range(4)):
        drawn = rng.permutation(tumours.index[tumours["cancer"] == cancer])
        changes[f"{cancer}, {n}, {repeat}"] = logs.loc[drawn[:n]].mean() - logs.loc[drawn[-n:]].mean()
    adata = AnnData(pd.DataFrame(changes).T, uns={"scale": "fold_change"})
    runs = [{"method": method} for method in ("adjusted", "mixmir", "linear", "mireduce", "sylamer", "cwords")]
    for options in [*runs, {"method": "mixmir", "kinship_k": 4}, {"method": "mixmir", "kinship_k": 5}]:
        table = mv.tl.discover(adata, sequences=transcripts(), **options)
        is_found = pd.DataFrame({"calibrated": table["fdr"] < 0.05})
        if options["method"] == "mireduce":
            is_found["published"] = True
        else:
            fdr = table.groupby("contrast")["published_pvalue"].transform(false_discovery_control)
            is_found["published"] = fdr < 0.05
        counts = is_found.groupby(table["contrast"]).sum().reindex(adata.obs_names, fill_value=0)
        for name, words in counts.items():
            print(f"{options}, {name}: median {words.median()}, most {words.max()}, any in {sum(words > 0)}")
        print("  commonest:", table["motif"][is_found["calibrated"]].value_counts()[:4].to_dict(), flush=True)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (discovery, long_words, activity, recovery, halves)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    arguments = parser.parse_args()
    for name in arguments.parts:
        parts[name](arguments.data)
