"""Error rates, real findings and speed of the analyses that follow scoring.

python benchmarks/findings.py fdr [N_RUNS [N_ACTIVE]]
python benchmarks/findings.py real DATA_FOLDER
python benchmarks/findings.py scoring [N_CELLS]
python benchmarks/findings.py speed [N_CELLS]
"""

import logging
import sys
import time
from importlib import import_module
from itertools import islice
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from anndata import AnnData, read_h5ad
from mudata import MuData

import motivity as mv

logging.getLogger("motivity").setLevel(logging.WARNING)
UTRS, MIRNAS = mv.datasets.example_utrs(), mv.motifs.mirna("human")


def unrelated_families(n):
    """Choose families whose sites share no 5-mer, so that one's targets are not another's."""
    seen, names = set(), []
    for name, site in MIRNAS.table["site"].items():
        if "CG" not in site and not seen & (words := {site[at : at + 5] for at in range(3)}):
            seen |= words
            names.append(name)
    return MIRNAS[names[:n]]


def fdr(n_runs=40, n_active=10, n_cells=30):
    """Simulate 100 families, which all vary between donors and of which some respond to the treatment."""
    motifs, utrs, rows = unrelated_families(100), dict(islice(UTRS.items(), 4000)), []
    controls = {"median": {}, "control group": {"control": ("condition", "control")}, "batches": {"batch_key": "batch"}}
    tests = {
        "default": {"sample_key": "donor"},
        "no background": {"sample_key": "donor", "background": False},
        "markers": {},
    }
    for design, n_donors, paired in ("3 against 3", 6, False), ("6 against 6", 12, False), ("6 pairs", 6, True):
        for run in range(int(n_runs)):
            rng, (donor, cell) = np.random.default_rng(run), np.divmod(np.arange(n_donors * n_cells), n_cells)
            treated, active = (
                (cell if paired else donor) % 2,
                rng.choice(motifs.table.index, int(n_active), replace=False),
            )
            effects = {
                name: 0.4 * (name in active) * treated + rng.normal(0, 0.05, (n_donors, 2))[donor, treated]
                for name in motifs.table.index
            }
            adata = mv.datasets.simulate(
                effects, n_donors=n_donors, n_cells=n_cells, paired=paired, sequences=utrs, motifs=motifs, rng=rng
            )
            adata.obs["batch"] = donor if paired else donor // 2
            for control, options in controls.items():
                mv.tl.activity(adata, **{"control": "median"} | options)
                for test, arguments in tests.items():
                    table = mv.tl.compare(adata, "condition", reference="control", **arguments)
                    found, true = table["fdr"] < 0.05, table["motif"].isin(active)
                    rows.append({
                        "design": design, "control": control, "test": test,
                        "fdr": (found & ~true).sum() / max(found.sum(), 1), "power": found[true].mean(),
                        "null_p_below_0.05": (table["pvalue"][~true] < 0.05).mean(),
                    })  # fmt: skip
    runs = pd.DataFrame(rows).groupby(["test", "design", "control"])
    print(runs.mean().assign(fdr_se=runs["fdr"].sem()).round(3).to_string())


def real(folder):
    folder = Path(folder) / "benchmark"
    cortex = read_h5ad(folder / "camp_cortex/data.h5ad")
    mv.tl.activity(cortex, sequences=UTRS, motifs=MIRNAS)
    print(mv.tl.compare(cortex, "class", groups="neuron").head(3).to_string())
    for name in "thyroid", "tcga_rnaseq":
        tables = (pd.read_csv(folder / name / f"{kind}.tsv.gz", sep="\t", index_col=0).T for kind in ("mrna", "mirna"))
        mdata = MuData(dict(zip(("rna", "mirna"), map(AnnData, tables), strict=True)))
        mv.tl.activity(mdata, sequences=UTRS, motifs=mv.motifs.kmers(7), key_added="words")
        mv.tl.activity(mdata, sequences=UTRS, motifs=MIRNAS)
        table = mv.tl.correlate_mirna(mdata, null_key="words", rng=0)
        print(f"{name}: {mdata['rna'].n_obs} samples, {len(table)} families", table.head(3).to_string(), sep="\n")
        print(mdata["rna"].uns["motivity"]["correlations"]["correlation"]["test"])
        if name == "thyroid":
            obs = mdata["rna"].obs
            obs["tissue"], obs["patient"] = obs.index.str[:3], obs.index.str[4:]
            table = mv.tl.compare(mdata, "tissue", sample_key="patient", reference="NTH")
            print(f"{(table['fdr'] < 0.05).sum()} of {len(table)} families at FDR < 0.05", table.head(3), sep="\n")


def timed(name, call):
    wall, cpu = time.perf_counter(), time.process_time()
    result = call()
    for number in plt.get_fignums():
        plt.figure(number).canvas.draw()
    plt.close("all")
    print(f"{name:32}{time.perf_counter() - wall:8.2f} s wall{time.process_time() - cpu:8.2f} s CPU", flush=True)
    return result


def scoring(n_cells=100_000):
    """Time the simulator, and bayesReact's two models on a tenth of the families."""
    few = MIRNAS[MIRNAS.table.index[::10]]
    adata = timed("simulate", lambda: mv.datasets.simulate(n_donors=20, n_cells=int(n_cells) // 20, rng=0))
    mv.pp.rank_fold_changes(adata)
    mv.pp.add_motifs(adata, few, sequences=UTRS)
    for method in "bayesreact", "bayesreact_2p":
        timed(f"{method}, {len(few)} motifs", lambda method=method: mv.tl.activity(adata, method=method))


def speed(n_cells=100_000):
    """Time the analyses on 2,000 simulated cells, repeated. Run it twice, so that nothing is compiled."""
    for library in "pymc", "scanpy", "seaborn":
        import_module(library)
    n_cells, rng, name, group = int(n_cells), np.random.default_rng(0), "miR-124-3p", ("type", 0)
    adata = mv.datasets.simulate(n_donors=20, n_cells=100, rng=rng)
    words = mv.motifs.kmers(7)
    mv.tl.activity(adata, sequences=UTRS, motifs=words[words.table.index[::53]], key_added="w")
    mv.tl.activity(adata, sequences=UTRS, motifs=MIRNAS)
    rows = np.arange(n_cells) % adata.n_obs
    obs = adata.obs.iloc[rows].set_axis(np.arange(n_cells).astype(str))
    obs = obs.assign(type=pd.Categorical(rng.integers(10, size=n_cells)), time=rng.random(n_cells))
    scores = {key: values[rows] for key, values in adata.obsm.items() if key != "true_activity"}
    small, adata = adata, AnnData(obs=obs, obsm=scores | {"X_umap": rng.normal(size=(n_cells, 2))}, uns=adata.uns)
    measured = pd.DataFrame(rng.poisson(5, (n_cells, 200)), adata.obs_names, MIRNAS.table.index[:200])
    mdata = MuData({"rna": adata, "mirna": AnnData(measured.assign(**{name: measured.iloc[:, 0]}).astype("float32"))})
    calls = {
        "pool, along": lambda: mv.tl.pool(adata, along="time"),
        "pool, groupby": lambda: mv.tl.pool(adata, "type"),
        "correlate_mirna": lambda: mv.tl.correlate_mirna(mdata, null_key="w"),
        "pl.embedding": lambda: mv.pl.embedding(adata, name, show=False),
        "pl.violin": lambda: mv.pl.violin(adata, name, groupby="type", show=False),
        "pl.intervals": lambda: mv.pl.intervals(adata, name, show=False),
        "pl.pooled": lambda: mv.pl.pooled(adata, name, show=False),
        "pl.activity_vs_expression": lambda: mv.pl.activity_vs_expression(mdata, name, show=False),
        "pl.correlations": lambda: mv.pl.correlations(mdata, show=False),
        "add_modality": lambda: mv.tl.add_modality(mdata),
    }
    for label, call in calls.items():
        timed(label, call)

    cells = AnnData(small.X[rows], obs=obs, var=small.var)
    timed("pseudobulk", lambda: mv.get.pseudobulk(cells, ["donor", "type"]))
    timed("activity", lambda: mv.tl.activity(cells, sequences=UTRS, motifs=MIRNAS))
    timed("compare, markers", lambda: mv.tl.compare(cells, "type"))
    timed("compare, donors", lambda: mv.tl.compare(cells, "type", sample_key="donor"))
    timed("top_regulators", lambda: mv.get.top_regulators(cells, "type"))
    timed("pl.heatmap", lambda: mv.pl.heatmap(cells, groupby="type", show=False))
    timed("pl.dotplot", lambda: mv.pl.dotplot(cells, groupby="type", show=False))
    timed("pl.ranking", lambda: mv.pl.ranking(cells, group, show=False))
    timed("pl.volcano", lambda: mv.pl.volcano(cells, 0, show=False))
    timed("activity, 1 motif", lambda: mv.tl.activity(cells, sequences=UTRS, motifs=MIRNAS[name]))
    timed("driving_genes", lambda: mv.get.driving_genes(cells, name, group))
    timed("pl.sites, predictive_check", lambda: mv.pl.sites(cells, name, group, show=False))
    timed(
        "sample_posterior, 100 cells", lambda: mv.tl.sample_posterior(cells, name, obs.index[:100], progressbar=False)
    )


if __name__ == "__main__":
    plt.switch_backend("agg")
    {"fdr": fdr, "real": real, "scoring": scoring, "speed": speed}[sys.argv[1]](*sys.argv[2:])
