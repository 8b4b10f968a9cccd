"""What `score` says of rounds whose texts had unequal chances."""

from tests.support.packets import fill, opinion
from tests.support.studies import finalized_study, write_csv

SAID = "they are of those texts and not of the corpus. `--round main` scores the other rounds alone"


def test_the_output_the_verdict_and_the_methods_say_so_and_round_leaves_them_out(tmp_path, cli):
    path, api, folder = finalized_study(tmp_path)
    rows = [(f"p{n}", f"Opinion number {n} on the night market.", n < 10) for n in range(80)]
    write_csv(tmp_path / "corpus.csv", ["id", "text", "rare"], rows)
    for name, options in {"main": {}, "more": {"stratify": "rare"}}.items():
        api.sheets(["ana", "ben"], round=name, size=12, **options)
        for who in "ana", "ben":
            packet, returned = folder.rounds / name / f"{who}.xlsx", tmp_path / f"{who}.xlsx"
            fill(packet, returned, lambda *asked, who=who: opinion(who, *asked))
            api.collect([returned])
    assert SAID in " ".join(cli("score", path).err.split())
    verdict = folder.report.read_text("utf-8").partition('class="card verdict"')[2]
    assert SAID in verdict.partition("</section>")[0]
    assert SAID in (folder.path / "report" / "methods.txt").read_text("utf-8")
    assert not api.score(rounds=["main"]).targets[0].disclosures
