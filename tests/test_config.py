from pathlib import Path

import pytest

from discovery.config import load_config
from discovery.corpus.sample import draw_sample
from discovery.errors import InputError
from discovery.files.atomic import write_text
from discovery.scale import Poles, Scale
from tests.support.studies import write_csv

CONFIGS = Path(__file__).parent.parent / "configs"


def load(tmp_path, text):
    return load_config(write_text(tmp_path / "mine.yaml", text))


def test_two_keys_are_enough_and_paths_start_at_the_config(tmp_path):
    config = load(tmp_path, "target: 2024\ncorpus: data/a.csv")
    assert config.target == "2024"
    assert config.corpus.path == tmp_path / "data" / "a.csv"
    assert config.output == tmp_path / "outputs" / "mine"
    assert config.scale.poles == Poles(favor="favor", against="against")


def test_a_models_folder_is_found_beside_the_config(tmp_path):
    (tmp_path / "own").mkdir()
    config = load(tmp_path, "target: x\ncorpus: a.csv\nmodel: local/own\nembedding_model: hub/name")
    assert config.model.name == f"local/{(tmp_path / 'own').as_posix()}"
    assert config.embedding_model == "hub/name"


def test_all_mistakes_come_together_with_their_lines(tmp_path):
    with pytest.raises(InputError) as error:
        load(
            tmp_path,
            "target: Support for #MeToo\ncorpus:\n  path: a.csv\n  txet: b\nsample: {size: many}\n"
            "categories: [Yes, N/A]\nmodel: local\nmodel: other\nmask: {exept: [a]}\n",
        )
    lines = str(error.value).splitlines()[1:]
    expected = {
        1: "'#MeToo' for a comment",
        4: "Did you mean 'text'?",
        5: "`sample.size` must be a whole number",
        6: "may not hold N/A",
        8: "duplicate key 'model'",
        9: "Did you mean 'except'?",
    }
    for line, (number, words) in zip(lines, expected.items(), strict=True):
        assert f"line {number}: " in line
        assert words in line


def test_answers_named_like_booleans_need_poles(tmp_path):
    base = "target: x\ncorpus: a.csv\ncategories: [Yes, No, None]\n"
    assert load(tmp_path, base).scale == Scale(("Yes", "No", "None"), None)
    assert load(tmp_path, base + "poles: {favor: Yes, against: No}").scale.poles.against == "No"
    with pytest.raises(InputError, match="line 4: `poles` must name two of"):
        load(tmp_path, base + "poles: {favor: Yes, against: Nope}")


def test_a_newer_format_is_refused(tmp_path):
    with pytest.raises(InputError, match="newer release"):
        load(tmp_path, "format: 2\ntarget: x\ncorpus: a.csv\nnew_key: 1")


@pytest.mark.parametrize(
    ("name", "corpus", "categories"),
    [
        ("climate", "semeval2016/trainingdata-all-annotations.txt", 2),
        ("abortion", "semeval2016/trainingdata-all-annotations.txt", 2),
        ("biden", "pstance/biden.csv", 2),
        ("fauci", "covid19-stance/fauci.csv", 3),
        ("school-closures", "covid19-stance/school_closures.csv", 3),
    ],
)
def test_the_papers_configs_read_their_corpora(shared, name, corpus, categories):
    config = load_config(CONFIGS / f"{name}.yaml").overridden(corpus=shared / corpus)
    texts = draw_sample(config.corpus, config.sample.size, 0).texts
    assert (len(texts), len(config.categories)) == (60, categories)
    assert not any("#SemST" in text.text for text in texts)


@pytest.mark.parametrize(
    ("name", "row"),
    [
        ("biden", {"Tweet": "words", "Target": "Joe Biden", "Stance": "FAVOR"}),
        ("fauci", {"Tweet Id": "12", "Target": "fauci", "Opinion Towards": "1", "Tweet": "words"}),
    ],
)
def test_the_papers_configs_read_the_published_columns(tmp_path, name, row):
    corpus = write_csv(tmp_path / "a.csv", row, [row.values()])
    config = load_config(CONFIGS / f"{name}.yaml").overridden(corpus=corpus)
    assert [text.text for text in draw_sample(config.corpus, 1, 0).texts] == ["words"]
