import gzip
from importlib.metadata import version

import pytest
from genomes import simulate
from loopback import go_offline, serve

import motivity as mv
from motivity._resources._species import any_scientific_name
from motivity.motifs._mirbase import resolve_species
from motivity.sequences import _ensembl, _reference
from motivity.sequences._resolve import resolve_sequences


@pytest.fixture
def server(monkeypatch, tmp_path):
    with serve(monkeypatch, tmp_path) as server:
        monkeypatch.setattr(_reference, "GENCODE", server.url)
        monkeypatch.setattr(_ensembl, "ENSEMBL", server.url)
        monkeypatch.setattr(_ensembl, "ENSEMBL_GENOMES", server.url)
        yield server


@pytest.mark.parametrize(
    ("species", "address"),
    [
        ("human", "/Gencode_human/release_48/gencode.v48.pc_transcripts.fa.gz"),
        ("Mus musculus", "/Gencode_mouse/release_M37/gencode.vM37.pc_transcripts.fa.gz"),
    ],
)
def test_gencode_download(server, tmp_path, species, address):
    with pytest.raises(ConnectionError, match=r"404.*sequences='gencode"):
        resolve_sequences(species)
    record = f">ENST01.1|ENSG01.5|-|-|nan-201|nan|60|CDS:1-30|UTR3:31-60|\n{'A' * 30}{'C' * 30}\n"
    server.files[address], server.cuts = gzip.compress(record.encode()), True
    with pytest.raises(ConnectionError, match="cut short"):
        resolve_sequences(species)
    assert not list(tmp_path.iterdir())
    server.cuts = False
    entrez = b"ENST01.1\t100200300\nENST01.1\t7157\nENST02.1\t1\n"
    server.files[address.replace("pc_transcripts.fa", "metadata.EntrezGene")] = gzip.compress(entrez)
    first = resolve_sequences(species)
    go_offline(server)
    again = mv.datasets.utrs(species)
    assert first == again == {"nan": "C" * 30}
    assert first.coding == again.coding == {"nan": "A" * 30}
    assert first.ids.to_dict() == again.ids.to_dict()
    assert again.ids.loc["nan"].tolist() == ["ENSG01", "7157", "ENST01.1"]
    release = "v48" if species == "human" else "vM37"
    assert first.source == again.source == f"GENCODE {release}, 3utr"
    coding = mv.datasets.utrs(species, region="cds")
    assert coding == {"nan": "A" * 30}
    assert not coding.coding
    assert not mv.datasets.utrs(species, region="cds").coding
    assert coding.source == f"GENCODE {release}, cds"


@pytest.mark.parametrize("rules", ["", ".rules-2"])
def test_sequences_cut_by_older_rules_are_cut_again_offline(server, tmp_path, caplog, rules):
    record = f">ENST01.1|ENSG01.5|-|-|X-201|X|60|CDS:1-30|UTR3:31-60|\n{'A' * 30}{'C' * 30}\n"
    (tmp_path / "gencode.v48.pc_transcripts.fa.gz").write_bytes(gzip.compress(record.encode()))
    stale = tmp_path / f"Homo_sapiens.114.3utr.20-10000{rules}.motivity-{version('motivity')}.tsv"
    stale.write_text(f"name\tgene_id\tsequence\nX\tENSG01\t{'G' * 40}\n")
    go_offline(server)
    sequences = mv.datasets.utrs("human")
    assert sequences == {"X": "C" * 30}
    assert sequences.coding == {"X": "A" * 30}
    assert "without Entrez ids" in caplog.text


@pytest.mark.parametrize(
    ("species", "site", "name", "levels"),
    [
        ("rat", "release-114", "rattus_norvegicus", ["toplevel", "primary_assembly"]),
        ("ovis_aries", "release-114", "ovis_aries", ["toplevel"]),
        ("Canis lupus familiaris", "release-114", "canis_lupus_familiaris", ["toplevel"]),
        ("cricetulus_griseus_chok1gshd", "release-114", "cricetulus_griseus_chok1gshd", ["toplevel"]),
        ("Arabidopsis thaliana", "release-61/plants", "arabidopsis_thaliana", ["toplevel"]),
        ("Apis Mellifera", "release-61/metazoa", "apis_mellifera", ["toplevel"]),
    ],
)
def test_ensembl_download(server, tmp_path, species, site, name, levels):
    annotation, chromosome, truth = simulate("ensembl", n_genes=4)
    stem = f"{name.capitalize()}.Assembly-1.0"
    folders = {
        f"gtf/{name}": (["114.abinitio.gtf", "114.chr.gtf", "114.gtf"], annotation),
        f"fasta/{name}/dna": (["dna_rm.toplevel.fa", *(f"dna.{x}.fa" for x in levels)], f">1\n{chromosome}"),
    }
    for folder, (names, text) in folders.items():
        server.files[f"/{site}/{folder}/CHECKSUMS"] = "".join(f"123  45 {stem}.{x}.gz\n" for x in names).encode()
        server.files[f"/{site}/{folder}/{stem}.{names[-1]}.gz"] = gzip.compress(text.encode())
    first = resolve_sequences(species)
    assert first == truth["3utr"]
    go_offline(server)
    assert first.coding == resolve_sequences(species).coding == truth["cds"]
    release = "Ensembl 114" if site == "release-114" else "Ensembl Genomes 61"
    assert first.source == resolve_sequences(species).source == f"{release}, 3utr"
    assert mv.datasets.utrs(name, region="5utr") == truth["5utr"]
    for listed in tmp_path.glob("*.txt"):
        listed.unlink()
    assert resolve_sequences(species).source == "Ensembl 114 or Ensembl Genomes 61, 3utr"


def test_unknown_species(server):
    with pytest.raises(ConnectionError, match=r"Neither Ensembl 114 nor Ensembl Genomes 61.*'my_utrs'.*FASTA file"):
        resolve_sequences("my_utrs")


@pytest.mark.parametrize("name", ["dog", "Canis familiaris", "Canis lupus familiaris", "canis_lupus_familiaris"])
def test_each_name_of_the_dog(name):
    assert any_scientific_name(name) == resolve_species(name) == "Canis familiaris"


@pytest.mark.parametrize("species", ["human", "mouse", "Ovis aries"])
def test_offline_says_how_to_pass_a_file(server, species):
    go_offline(server)
    with pytest.raises(ConnectionError, match=r"offline.*FASTA file") as error:
        resolve_sequences(species)
    assert ("`sequences='bundled'`" in str(error.value)) == (species == "human")
