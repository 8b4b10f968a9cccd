"""An export without texts holds what is allowed in, and nothing else. The data is simulated."""

import json
import re

import pandas as pd
import pytest

from discovery import InputError, Study
from discovery.files.atomic import write_text
from discovery.publishing.choices import ExportChoices, without_folders
from discovery.publishing.wording import Withheld, naming, quoting
from discovery.store import scored_answers
from tests.support.market import answer, draw_round, market_corpus, true_answers
from tests.support.studies import CONSOLIDATION, edit

ANNOTATORS = ["Anneliese Okonkwo", "Bartholomew Quist", "Dorothea Marsh", "Pilar Ybarra"]
REASON = "Dorothea copied from pilar (says Mrs Quist)"


@pytest.fixture(scope="module")
def corpus():
    table = market_corpus(90)
    return table.assign(
        parent=[table["text"][80 + number % 2] for number in range(90)],
        question=[f"What did visit {number % 3} leave you thinking?" for number in range(90)],
        author=[f"Zebulon_{chr(97 + number % 9) * 3}wick" for number in range(90)],
        clinic="Saint Hildegard",
    )


@pytest.fixture(scope="module")
def study(corpus, tmp_path_factory):
    """Each place where a person or the corpus can put words has some that must stay private."""
    where = tmp_path_factory.mktemp("Lindqvist")
    corpus.to_csv(where / "Fitzgerald.csv", index=False)
    config = write_text(
        where / "study.yaml",
        "target: The night market\nsample: 5\noutput: out\n"
        "corpus: {path: Fitzgerald.csv, text: text, context: question, cluster: author, "
        "strip: [Sent by Ulrika]}\n",
    )
    study = Study(config)
    study.run(until="sample")
    edit(config, "strip:", "where: {clinic: Saint Hildegard}, strip:")
    unsampled = corpus.loc[~corpus["text"].isin(study.texts()["text"]), "text"]
    wording = CONSOLIDATION.replace("Shops gain.", f"As in {unsampled.iloc[-1]}")
    wording = wording.replace("Shops lose.", "Shops lose, as Okonkwo put it.")
    wording += "  - {id: spare, decision: drop, definition: Ask Wendeline}\n# Ask Wendeline\n"
    write_text(study.folder / "consolidation.yaml", wording)
    study.finalize()
    true_answers(corpus).to_csv(where / "Fitzgerald-labels.csv", index=False)
    study.label(predictions=where / "Fitzgerald-labels.csv")

    market = type("Market", (), {"api": study, "corpus": corpus})
    market.folder = study._source.open()[1]
    answer(market, draw_round(market, 3, "pilot"), annotator=ANNOTATORS[3], round="pilot")
    ids = draw_round(market, 44, "Rosalind")
    for name in ANNOTATORS[:3]:
        answer(market, ids, annotator=name, round="Rosalind")
    ruling = {"source_id": ids[:1], "label": "neutral", "reason": "Marsh and Wendeline agree"}
    study.collect(pd.DataFrame(ruling), rulings=True)
    write_text(
        config, config.read_text() + f"annotation: {{exclude: {{Dorothea Marsh: {REASON}}}}}"
    )
    study.evaluate({"Ybarra's model": true_answers(corpus, ids)[["source_id", "label"]]})
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr("discovery.study.estimate.score_and_report", lambda _: None)
        for column in ("parent", "author", "ward", "date"):
            study.estimate(by=column)
        study.estimate(trend="date", adjust="author")
    return study


def published(bundle):
    """The name and the content of every file, in lower case and without punctuation."""
    parts = []
    for file in filter(lambda path: path.is_file(), bundle.rglob("*")):
        parts.append(file.relative_to(bundle).as_posix())
        if file.suffix == ".parquet":
            parts.append(pd.read_parquet(file).to_csv())
        parts.append(file.read_text("utf-8", errors="ignore"))
    return words(" ".join(parts))


def words(text):
    return " ".join(re.findall(r"[^\W_]+", text.casefold()))


def test_no_file_holds_a_text_a_context_or_a_part_of_a_name(study, corpus, tmp_path, caplog):
    caplog.set_level("INFO", "discovery")
    bundle = study.export(text=False, replication=True)
    names = [*" ".join(ANNOTATORS).split(), *" ".join(corpus["author"]).replace("_", " ").split()]
    others = ["Lindqvist", "Fitzgerald", "Hildegard", "Ulrika", "Wendeline", "Rosalind", "north"]
    secrets = {*corpus["text"], *corpus["question"], *names, *others, "copied from"}
    secrets.update(corpus["date"], ["2024-01", "2024-Q1"])
    content = published(bundle)
    assert [secret for secret in secrets if f" {words(secret)} " in content] == []
    assert "where clinic left out" in content
    for shown in (
        "--include reasons",
        "Shops lose, as Okonkwo",
        "by 'author' (--name-groups COLUMN)",
    ):
        assert shown in caplog.text

    result = Study.replicate(bundle, output=tmp_path)
    assert (result.differences, len(result.figures)) == ([], 9)


def test_what_she_chooses_goes_in_and_a_split_can_stay_out(study, cli, tmp_path):
    config = study.folder.with_name("study.yaml")
    flags = ["--include", "reasons,filters", "--name-groups", "ward", "--no-ids"]
    flags += ["--omit-split", "author", "--omit-split", "parent", "--omit-split", "date"]
    shown = cli("export", config, "--no-text", "--replication", *flags).err
    bundle = study.folder / "benchmark-no-text"
    content = published(bundle)
    assert "name copied from name says mrs name" in content
    assert "name and wendeline agree" in content
    assert "where clinic saint hildegard" in content
    assert "source id" not in content
    assert "'north', 'south'" in shown
    settings = json.loads((bundle / "replication" / "replication.json").read_bytes())
    assert [split["options"]["by"] for split in settings["estimates"]["splits"]] == [["ward"]]

    assert Study.replicate(bundle, output=tmp_path).differences == []
    again, own = (folder / "estimates" / "by-ward.csv" for folder in (tmp_path, study.folder))
    assert again.read_bytes() == own.read_bytes()


def test_of_a_codebook_only_the_examples_are_not_allowed_in(study):
    book = study.codebook().model_copy(update={"ordered": True, "off_scale": ("neutral",)})
    assert Withheld().codebook(book) == book


def test_with_texts_each_has_its_context(study, corpus):
    items = pd.read_parquet(study.export() / "items.parquet").set_index("source_id")
    assert (
        items["context"].to_dict().items() <= corpus.set_index("id")["question"].to_dict().items()
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"omit_splits": "auther"}, "not split by 'auther'. Did you mean 'author'"),
        ({"include": "reason"}, "Did you mean 'reasons'"),
        ({"name_groups": "ward", "omit_splits": "ward"}, "both have 'ward'"),
    ],
)
def test_a_mistyped_choice_is_refused(study, options, message):
    with pytest.raises(InputError, match=message):
        study.export(text=False, **options)


@pytest.mark.parametrize(
    ("ids", "is_allowed"),
    [
        (["17", "t1_k3x"], True),
        ([f"{n**9:x}-{n:x}" for n in range(50)], True),
        (["anna_smith.txt"], False),
        (["x.example/anna/1"], False),
        ([f"{letter}.lopez2022" for letter in "abcdefgh"], False),
    ],
)
def test_only_ids_that_are_codes_go_in_unasked(ids, is_allowed):
    assert ExportChoices(text=False).allows_ids(ids) == is_allowed
    assert ExportChoices(text=False, include=["ids"]).allows_ids(ids)


def test_a_whole_text_or_a_long_part_is_a_quotation_but_the_target_is_not():
    target = "a charge on cars in the middle of the city"
    long = (
        f"I am against {target}, since my mother drives me to the clinic there every single week."
    )
    texts = [long, "Nothing.", "夜市太吵了我们每天晚上都没有办法好好睡觉"]
    quotations = {f"Like “{long[30:-6].upper()}”.", f"例如{texts[2]}等"}
    others = {f"I am against {target}.", "Nothing changes."}
    assert quoting(quotations | others, texts, target) == quotations


def test_an_ordinary_word_is_no_name():
    wordings = ["Will rents rise?", "Rents will fall.", "As Ana said."]
    assert naming(wordings, ["Will Rents", "ana"], "Rent control") == {"As Ana said."}


def test_a_models_folder_is_not_published():
    paths = {"local//home/ana/bert": ["C:\\Users\\ana\\bert", "openai/gpt"]}
    assert without_folders(paths) == {"local/bert": ["bert", "openai/gpt"]}


def test_a_name_is_masked_however_it_is_typed(monkeypatch):
    names = {"José Müller-Li", "jsmith84@uni.edu", "李明", "Zoe"}
    monkeypatch.setattr(scored_answers, "annotator_names", lambda _: names)
    masked = scored_answers.masking_names(None)(
        "Jose, MULLER, Zoë, jsmith84: 李明同意 like a café."
    )
    assert masked == "[name], [name], [name], [name]84: [name]同意 like a café."
