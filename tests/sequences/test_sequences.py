import gzip
import random
import re
import zipfile

import pandas as pd
import pytest

from motivity._resources._bundled import BUNDLED
from motivity.sequences import Sequences, _fasta, read
from motivity.sequences._fasta import read_fasta
from motivity.sequences._resolve import resolve_sequences

A, B, C = "ACGTTGCA" * 3, "GGATCCAT" * 4, "TTAGGCAC" * 5


@pytest.fixture
def file(tmp_path):
    def write(text, name="sequences.txt"):
        path = tmp_path / name
        path.write_bytes(gzip.compress(text.encode()) if name.endswith(".gz") else text.encode())
        return path

    return write


@pytest.mark.parametrize("block", [1, 7, 64, 10_000])
def test_fasta_records_do_not_depend_on_blocks(file, monkeypatch, block):
    monkeypatch.setattr(_fasta, "_BLOCK", block)
    rng = random.Random(block)
    records = [(f"g{i} a>b", "".join(rng.choices("ACGT", k=rng.randrange(90)))) for i in range(40)]
    text = "".join(f">{header}\n" + re.sub("(.{11})", "\\1\n", dna) + "\n" for header, dna in records)
    assert list(read_fasta(file(text.rstrip()))) == records


@pytest.mark.parametrize(
    "text",
    [
        f">a\n{A}\n>b words\n{B}\n",
        f"\ufeffMy UTRs\r\n\r\n> a\r\n{A[:9]} \r\n{A[9:].lower()}\r\n\r\n>b\r\n{B.replace('T', 'U')}",
        f"a\t{A}\nb\t{B}\n",
        f"gene,UTR\na,{A}\nc,NA\nb,{B.lower()}\n",
        f'My UTRs\n\n"RNA";"name"\r\n"{A}";"a"\r\n;\r\n"{B}";"b"\r\n',
        f'"","gene","dna"\n"1","a","{A}"\n"2","b","{B}"\n',
        f"a {A}\nb {B}\n",
        f"a\t24\t{A}\nb\t32\t{B}\n",
    ],
)
@pytest.mark.parametrize("name", ["x.txt", "x.fa.gz"])
def test_same_sequences_however_saved(file, text, name):
    assert read(file(text, name), min_length=1) == {"a": A, "b": B}


def test_longest_within_limits_in_any_order(file):
    records = [("a", A), ("a", B), ("a", "A" * 10_001), ("b", "C" * 19), ("c", "n" * 20), ("d", "G" * 10_000)]
    records += [("e", "C" * 30), ("e", "A" * 30)]
    for order in (records, records[::-1]):
        path = file("".join(f">{name}\n{dna}\n" for name, dna in order))
        assert read(path) == {"a": B, "c": "N" * 20, "d": "G" * 10_000, "e": "A" * 30}
    assert len(read(path, max_length=None)["a"]) == 10_001


def test_gzipped_table_longer_than_a_buffer(file):
    """Tables are rewound, which isal cannot do before 1.9."""
    rng = random.Random(0)
    utrs = {f"g{gene}": "".join(rng.choices("ACGT", k=100)) for gene in range(3000)}
    assert read(file("".join(f"{gene},{utr}\n" for gene, utr in utrs.items()), "utrs.csv.gz")) == utrs


def test_gencode(file):
    path = file(
        f">ENST01.1|ENSG01.5|OTTHUMG1.1|-|X-201|X|96|UTR5:1-24|CDS:25-56|UTR3:57-96|\n{A}{B}{C}\n"
        f">ENST01.1_PAR_Y|ENSG01.5_PAR_Y|-|-|X-201|X|96|UTR5:1-24|CDS:25-56|UTR3:57-96|\n{A}{B}{C}\n"
        f">ENST02.1|ENSG02.1|-|-|Y-201|Y|24|CDS:1-24|\n{A}\n"
        f">ENST03.1|ENSG03.1|-|-|X-202|X|56|CDS:1-32|UTR3:33-56|\n{B}{A}\n"
    )
    sequences = read(path)
    assert sequences == {"X": C, "ENSG03": A}
    assert sequences.ids["gene_id"].tolist() == ["ENSG01", "ENSG03"]
    assert sequences.species == "Homo sapiens"
    assert read(path, region="5utr") == {"X": A}
    assert read(path, region="cds")["Y"] == A
    assert read(path, region="transcript")["X"] == A + B + C


@pytest.mark.parametrize(
    "header",
    ["{g}|{t}|{s}", "{s}|{t}.2|{g}.3", "protein_coding|X|{g}|{s}-{t}|{s}|-1|10;20", "{t} gene:{g}.1 gene_symbol:{s}"],
)
def test_attributes_in_any_order(file, header):
    rows = [("ENSMUSG01", "Actb", A), ("ENSMUSG01", "Actb", B), ("ENSMUSG02", "Sox2", "Sequence unavailable")]
    rows += [("ENSMUSG03", "", C)]
    text = "".join(f">{header.format(g=g, t=f'ENSMUST0{i}', s=s)}\n{dna}\n" for i, (g, s, dna) in enumerate(rows))
    sequences = read(file(text))
    assert sequences == {"Actb": B, "ENSMUSG03": C}
    assert sequences.species == "Mus musculus"


def test_symbol_and_entrez(file):
    sequences = read(file(f">TP53|7157\n{A}\n>NM_01.2 EGFR [gene=EGFR] [GeneID=1956]\n{B}\n"))
    assert sequences.ids["entrez_id"].to_dict() == {"TP53": "7157", "EGFR": "1956"}


def test_targetscan_download(tmp_path):
    path = tmp_path / "UTR_Sequences.txt.zip"
    rows = ["Refseq ID\tGene ID\tGene Symbol\tSpecies ID\tUTR sequence"]
    rows += [f"ENSMUST01.1\tENSMUSG01.1\tActb\t{taxon}\t--{dna}-" for taxon, dna in [(9606, A), (10090, B), (7, C)]]
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("UTR_Sequences.txt", "\n".join(rows))
    assert read(path) == {"Actb": B}
    assert read(path, species="human") == {"Actb": A}
    assert read(path, species=7) == {"Actb": C}
    with pytest.raises(ValueError, match="no rows of taxon 10116"):
        read(path, species="rat")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no rows"),
        ("gene,count\na,1\n", "neither FASTA nor a table"),
        (f"a,{A}1\nb,{B}\n", "'a' is not DNA"),
        (f"a\t9606\t{A}\nb\tNA\t{A}\nc\t9606\t{A}\n", "no taxon number"),
        ("".join(f"{gene}\t{taxon}\t{A}\n" for gene in "ab" for taxon in (9940, 9925)), "species=9925"),
        (f"a,{A},{B}\n", "2 columns of DNA"),
        (f"a,{A}\nb,{B}1\n", "'b' is not DNA"),
        (">a\nMEEPQSDPSVEPPLSQETFSDLWKLL\n", "not protein"),
        (">a\nACGT\n", "20 to 10,000 nt"),
        (f">\n{A}\n", "no name"),
        (f">ENST01.1|ENSG01.5|-|-|X-201|X|24|lncRNA|\n{A}\n", "pc_transcripts"),
        (f">ENST01.1 cdna chromosome:GRCh38:1:1:24:1 gene:ENSG01.1\n{A}\n", "whole transcript"),
        (f">ENST01.1|ENSG01.5|-|-|X-201|X|96|CDS:1-56|UTR3:57-96|\n{C}\n", "reaches base 96"),
        (f">mm10_refGene_NM_001008533_0 range=chr1:1-24\n{A}\n", "per gene"),
    ],
)
def test_bad_files(file, text, cause):
    with pytest.raises(ValueError, match=cause):
        read(file(text))


def test_cut_gzip(file):
    path = file(f">a\n{A}\n", "x.fa.gz")
    path.write_bytes(path.read_bytes()[:-10])
    with pytest.raises(ValueError, match="cut short"):
        read(path)


@pytest.mark.parametrize(
    ("value", "error", "cause"),
    [
        ({"a": None}, TypeError, "not a string"),
        ({"a": ""}, ValueError, "'a' is empty"),
        ({"a": "MEEPQ"}, ValueError, "not protein"),
        ({}, ValueError, "No sequence"),
        (pd.Series([A, B], ["a", "a"]), ValueError, "repeat"),
        ([A], TypeError, "not list"),
        ("humna", ValueError, "Did you mean 'human'"),
        ("bundle", ValueError, "Did you mean 'bundled'"),
        ("absent.fa", FileNotFoundError, "neither a file nor"),
    ],
)
def test_bad_arguments(value, error, cause):
    with pytest.raises(error, match=cause):
        resolve_sequences(value)


def test_mapping():
    assert resolve_sequences({7157: "acgu n"}) == {"7157": "ACGTN"}
    assert Sequences({"ENSDARG01": A}).species == "Danio rerio"
    assert Sequences({"a": A}).species is None


def test_source_of_a_mapping():
    assert resolve_sequences({"a": A}).source == "a mapping"
    assert resolve_sequences(Sequences({"a": A}, source="my clones")).source == "my clones"


@pytest.mark.parametrize(("text", "name"), [(f">a\n{A}\n", "utrs.fa.gz"), (f"a,{A}\n", "utrs.csv")])
def test_source_is_the_file_without_its_folder(file, text, name):
    assert resolve_sequences(file(text, name)).source == name


def _longest(pairs):
    kept = [(name, dna.upper().replace("U", "T")) for name, dna in pairs if 20 <= len(dna) <= 10_000]
    return dict(sorted(sorted(kept, reverse=True), key=lambda pair: len(pair[1])))


def _entries(path):
    records = [record.splitlines() for record in gzip.decompress(path.read_bytes()).decode().split(">")[1:]]
    return [(header, "".join(lines)) for header, *lines in records]


def test_example_utrs(utrs):
    entries = _entries(BUNDLED / "human_utr3_unmasked.fa.gz")
    assert utrs == _longest((header.split()[0], dna[:10_000]) for header, dna in entries)
    assert len(utrs["AGO2"]) == 10_000
    coding = {header.split()[0]: dna for header, dna in _entries(BUNDLED / "human_cds.fa.gz")}
    assert utrs.coding == {gene: coding[gene] for gene in utrs if gene in coding}
    assert all(cds.startswith("ATG") and len(cds) % 3 == 0 for cds in utrs.coding.values())
    assert {cds[-3:] for cds in utrs.coding.values()} == {"TAA", "TAG", "TGA"}
    assert utrs.ids.loc["A1BG"].tolist() == ["ENSG00000121410", "1", "NM_130786"]
    assert utrs.species == "Homo sapiens"
    assert utrs.source == "the bundled RefSeq set"
    assert resolve_sequences("bundled").coding == utrs.coding


@pytest.mark.parametrize(
    ("name", "gene", "species"),
    [
        ("biomart_human_utr3_387.fa.gz", r"ENSG\d+", "Homo sapiens"),
        ("ucsc_tablebrowser_mm10_refGene_utr3.fa.gz", r"N[MR]_\d+", "Mus musculus"),
    ],
)
def test_real_fasta(shared, name, gene, species):
    sequences = read(path := shared / "formats" / name)
    assert sequences == _longest((re.search(gene, header)[0], dna) for header, dna in _entries(path))
    assert sequences.species == species


@pytest.mark.parametrize("name", ["targetscan80_UTR_Sequences_6genes", "targetscan_UTR_Sequences_sample_3col"])
@pytest.mark.parametrize(("species", "taxon"), [(None, 9606), ("mouse", 10090)])
def test_real_alignments(shared, name, species, taxon):
    path = shared / "formats" / f"{name}.txt.gz"
    rows = pd.read_csv(path, sep="\t", header=None).to_numpy()
    assert read(path, species=species) == _longest((g, dna.replace("-", "")) for g, t, dna in rows if t == taxon)
