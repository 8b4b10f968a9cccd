"""Simulated tables whose columns' names do not say what they hold, and tools' odd exports."""

import json
import random
import re
import shlex

import pandas as pd
import pytest

from discovery import InputError
from discovery.ratings.cells import ReadingLog
from discovery.ratings.doubts import read_or_ask
from discovery.ratings.layout import ColumnOptions
from discovery.ratings.scoring import read_ratings
from discovery.ratings.shapes import find_layouts
from tests.support.studies import write_csv

STANCES = ["favor", "against", "neutral"]
RNG = random.Random(0)
VOTES = pd.DataFrame(
    (f"t{text}", f"w{worker}", RNG.choice(STANCES), RNG.choice(STANCES))
    for text in range(12)
    for worker in RNG.sample(range(6), 3)
).set_axis(["item", "who", "stance", "cost"], axis=1)
TEXTS = "The night bus is what I have to say something about, in " + VOTES["item"]
TIMES = [f"3/2/2021 10:{row:02}" for row in VOTES.index]
COUNTS = pd.crosstab(VOTES["item"], VOTES["stance"]).set_axis(list("xyz"), axis=1)


@pytest.fixture
def read(tmp_path):
    def run(table, where=None, **options):
        if isinstance(table, pd.DataFrame):
            table.to_csv(tmp_path / "t.csv", index=False)
            table = tmp_path / "t.csv"
        elif isinstance(table, list):
            (tmp_path / "t.json").write_text(json.dumps(table))
            table = tmp_path / "t.json"

        def find(asked):
            return find_layouts([table], asked, where=where)

        return read_or_ask(find, read_ratings, ColumnOptions(**options), ReadingLog())[0]

    return run


def offered(read, table):
    """The options that each line of the refusal's flags stands for."""
    with pytest.raises(InputError, match="Say which is meant") as refusal:
        read(table)
    lists = {"annotator-columns": "annotators", "ignore-columns": "ignore"}
    for flags in re.findall(r"^  \S.*\): (--.*)$", str(refusal.value), re.MULTILINE):
        words, options = shlex.split(flags), {}
        for flag, value in zip(words[::2], words[1::2], strict=True):
            name = lists.get(flag[2:], flag[2:].removesuffix("-column"))
            is_list = name in ("dimensions", *lists.values())
            options[name] = list(filter(None, value.split(","))) if is_list else value
        yield options


def answers(found, question="label"):
    rows = found.answers[found.answers["question"] == question]
    return {(item, who): answer for item, who, _, answer in rows.to_numpy()}


def expected(column="stance"):
    return VOTES.set_index(["item", "who"])[column].to_dict()


def keyed_by_worker(label, votes=VOTES):
    return [
        {"id": item}
        | {f"{name}_votes": dict(rows[["who", q]].to_numpy()) for name, q in questions}
        | {f"{name}_spread": rows[q].value_counts().to_dict() for name, q in questions}
        for questions in [[(label, "stance"), ("cost", "cost")]]
        for item, rows in votes.groupby("item")
    ]


IN_DOUBT = {
    "CrowdFlower": {
        "_unit_id": VOTES["item"],
        "_id": VOTES.index,
        "_started_at": TIMES,
        "_tainted": "false",
        "_worker_id": VOTES["who"],
        "_ip": "10.0.0." + VOTES["who"],
        "stance": VOTES["stance"],
        "text": TEXTS,
    },
    "Toloka": {
        "INPUT:text": TEXTS,
        "OUTPUT:result": VOTES["stance"],
        "OUTPUT:cost": VOTES["cost"],
        "GOLDEN:result": "",
        "ASSIGNMENT:task_id": VOTES["item"],
        "ASSIGNMENT:worker_id": VOTES["who"],
        "ASSIGNMENT:started": TIMES,
    },
    "crowd-kit": {"task": VOTES["item"], "worker": VOTES["who"], "label": VOTES["stance"]},
    "German": {"Beitrag": VOTES["item"], "Kodierer": VOTES["who"], "Urteil": VOTES["stance"]},
}


@pytest.mark.parametrize("columns", IN_DOUBT.values(), ids=IN_DOUBT)
def test_every_offered_reading_works_and_the_first_is_right(read, columns):
    table = pd.DataFrame(columns)
    first, *_ = [read(table, **options) for options in offered(read, table)]
    assert answers(first) == expected()
    assert first.dimensions == [name for name in columns if "cost" in name]


def test_a_reading_that_fails_is_offered_without_its_flags(read):
    table = pd.DataFrame(IN_DOUBT["crowd-kit"]).replace({"label": {"neutral": "?"}})
    with pytest.raises(InputError, match=r"(?s)That reading fails.*--missing '\?'") as refusal:
        read(table)
    assert "--item-column" not in str(refusal.value)


def test_the_texts_author_and_thread_are_no_annotator_and_item(read):
    rows = [(n, f"u{n % 4}", f"h{n // 4}", *RNG.choices(STANCES, k=2)) for n in range(12)]
    found = read(pd.DataFrame(rows, columns=["id", "user_id", "thread_id", "ana", "ben"]))
    assert set(found.answers["annotator"]) == {"ana", "ben"}


@pytest.mark.parametrize("codes", [{}, {"favor": "1", "against": "2", "neutral": "3"}])
def test_answers_keyed_by_worker_beside_their_counts(read, codes):
    records = keyed_by_worker("stance", VOTES.replace(codes))
    records[0]["cost_votes"]["only_here"] = codes.get("favor", "favor")
    found = read(records, label="stance")
    assert found.dimensions == ["cost"]
    assert found.answers["question"].value_counts().to_dict() == {"label": 36, "cost": 37}


def test_and_under_another_name_the_label_is_asked_for(read):
    records = keyed_by_worker("opinion")
    readings = {options.get("label"): options for options in offered(read, records)}
    assert sorted(answers(read(records, **readings["opinion"])).values()) == sorted(VOTES["stance"])


@pytest.mark.parametrize(
    "beside",
    [range(1, 13), RNG.sample(range(12), 12), 2020, RNG.sample(range(20, 99), 12), [1, 2] * 6],
    ids=["row numbers", "shuffled", "a year", "lengths", "a site"],
)
def test_other_numbers_beside_counts_are_no_category(read, caplog, beside):
    table = COUNTS.assign(Units=list(beside) if beside != 2020 else beside, Kind="a")
    table = table[["Kind", "Units", *"xyz"]]
    assert read(table, **next(offered(read, table))).categories == list("xyz")
    read(table, layout="counts")
    assert re.search("left out the column 'Units'|'Units' counts as a category", caplog.text)


def test_a_category_with_most_votes_stays_one(read, caplog):
    table = COUNTS.assign(x=50 - COUNTS["y"] - COUNTS["z"]).reset_index()
    assert read(table, layout="counts").categories == list("xyz")
    assert "counts as a category" not in caplog.text


@pytest.mark.parametrize("trait", [STANCES * 2, list("mfmfmf"), [31, 45, 28, 52, 19, 64]])
def test_an_annotators_trait_is_no_dimension(read, caplog, trait):
    table = VOTES.assign(own=[trait[int(who[1])] for who in VOTES["who"]], rare="N/A")
    assert read(table, annotator="who").dimensions == ["cost", "rare"]
    assert "Left out 'own': each annotator gives one value" in caplog.text


@pytest.mark.parametrize(
    "statuses", [("IP Address", "Imported", "Survey Preview", "Spam"), (0, 4, 1, 8)]
)
def test_qualtrics_previews_and_spam_are_no_raters(read, tmp_path, caplog, statuses):
    names = ["StartDate", "Status", "ResponseId", "Q_RecaptchaScore", "Q_7", "Q_8", "what_to_do"]
    ids = [json.dumps({"ImportId": name}) for name in names]
    rows = [["2026-03-01", s, f"R_{n}", 1, *STANCES] for n, s in enumerate(statuses)]
    path = write_csv(tmp_path / "q.csv", names, [ids, *rows])
    with caplog.at_level("INFO", "discovery"):
        found = answers(read(path))
    assert set(found) == {(q, who) for q in names[4:] for who in ("R_0", "R_1")}
    assert "left out 2 preview, test or spam rows" in caplog.text
    assert "left out Qualtrics's own columns 'Q_RecaptchaScore'" in caplog.text
    assert len(answers(read(path, where={"Status": list(map(str, statuses[1:]))}))) == 9


def test_qualtrics_previews_are_found_in_any_language(read, caplog):
    table = pd.DataFrame(
        {
            "StartDate": "2026-03-01",
            "Status": ["IP-Adresse", "IP-Adresse", "Umfragevorschau"],
            "ResponseId": ["R_0", "R_1", "R_2"],
            "DistributionChannel": ["anonymous", "email", "preview"],
        }
        | dict.fromkeys(["Q1", "Q2", "Q3"], STANCES)
    )
    assert {who for _, who in answers(read(table))} == {"R_0", "R_1"}
    assert "which all count" not in caplog.text
    read(table.drop(columns="DistributionChannel"))
    assert "'Umfragevorschau', which all count" in caplog.text


def test_surveymonkeys_other_header(read, tmp_path):
    names = ["respondent_id", "collector_id", "date_created", "email_address", "custom_1", "A", "B"]
    rows = [[who, 42, "2026-03-01", f"{who}@example.org", "", "favor", "against"] for who in "12"]
    found = read(write_csv(tmp_path / "s.csv", names, [[""] * 5 + ["Response"] * 2, *rows]))
    assert set(answers(found)) == {(text, who) for text in "AB" for who in "12"}


@pytest.mark.parametrize(
    ("own", "items"),
    [
        (lambda n: {"meta": {"id": f"p{n}"}}, {"p0", "p1"}),
        (lambda n: {"meta": {"id": "document"}}, {"900", "901"}),
        (lambda n: {"meta": {"id": "p0"} if n else {}}, {"900", "901"}),
        (lambda n: {"id": f"p{n}", "meta": {"id": "document"}}, {"p0", "p1"}),
    ],
)
def test_prodigys_meta_id_counts_only_if_it_names_each_task(read, own, items):
    tasks = [
        {"text": text, "_input_hash": 900 + n, "accept": [STANCES[n]], "answer": "accept"}
        | {"_session_id": who, **own(n)}
        for n, text in enumerate(["Buses help.", "They cost too much."])
        for who in ("ana", "ben")
    ]
    assert set(read(tasks).answers["item"]) == items


def test_potatos_resolved_column_settles_two_stored_answers(read):
    rows = [(1, "ana", "favor", "against", "against"), (1, "ben", "favor", "", "")]
    names = ["instance_id", "user_id", "stance.favor", "stance.against", "stance"]
    found = read(pd.DataFrame(rows, columns=names))
    assert answers(found) == {("1", "ana"): "against", ("1", "ben"): "favor"}
