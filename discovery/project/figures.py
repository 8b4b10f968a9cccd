"""A project's report, comparison of shares and benchmark. The caller holds every study's lock."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from discovery.agreement.results import Agreement
from discovery.codebook.sharing import sharing_warnings
from discovery.estimation.results import Estimates
from discovery.estimation.targets import Comparison, TargetShares, compare_targets
from discovery.files.stored import read_json
from discovery.progress import log
from discovery.project.members import Member, Members
from discovery.project.results import joint_step
from discovery.publishing.package import Publication
from discovery.publishing.project import write_project_benchmark
from discovery.report.agreement import Edition, studies_section, write_report
from discovery.report.estimates import comparison_section, write_comparison
from discovery.store.folder import relative_path
from discovery.store.project_results import ProjectResult, is_current, record_result
from discovery.store.results import WHOLE_CORPUS
from discovery.store.scored_answers import read_scored_answers
from discovery.store.snapshot import Snapshot
from discovery.study.estimate import prepare_estimates
from discovery.study.export import prepare_export
from discovery.study.score import StudyAgreement, score_and_report


def score(members: Members, rounds: Sequence[str] | None, codebook: int | None) -> StudyAgreement:
    """Write the report of each of `members`, and one on all. `Study.score` has the arguments."""
    scored = members.check(lambda member: read_scored_answers(member.snapshot(), rounds, codebook))
    scores = members.each(lambda member: score_and_report(scored[member.target]))
    named_rounds = next(iter(scored.values())).named_rounds
    scope = "; ".join(dict.fromkeys(own.scope for own in scored.values() if own.scope))
    simulated = any(own.answers.simulated for own in scored.values())
    edition = Edition(all(own.pilot for own in scores.values()), scope, simulated)
    result = ProjectResult(
        command="score", covers=["answers"], rounds=named_rounds, codebook=codebook
    )
    return _write_report(members, list(scores.values()), edition, result)


def estimate(members: Members, **options: Any) -> Comparison:
    """Estimate the shares in each of `members`, and compare them. See `Study.estimate`."""
    prepared = members.check(lambda member: prepare_estimates(member.snapshot(), **options))
    books = [own.snapshot.codebook() for own in prepared.values()]
    shares = [TargetShares(own.stored.whole, own.estimator) for own in prepared.values()]
    comparison = compare_targets(shares, list(sharing_warnings(books)))
    has_report = all(own.has_report for own in prepared.values())  # then `score` writes each one's
    written = members.each(lambda member: prepared[member.target].write(report=not has_report))
    found = list(written.values())
    folder = members.folder
    wrote = write_comparison(comparison, folder.estimates, folder.estimates_page)
    flags = _estimate_flags(found[0], options.get("unit"))
    result = ProjectResult(command="estimate", covers=["estimates"], flags=flags)
    record_result(folder, folder.estimates_page, result, members.snapshots())
    if has_report:
        wrote += score(members, None, None).wrote[:1]
    comparison = comparison.with_splits(found)
    comparison.wrote = wrote + [own.wrote[0] for own in found]
    comparison.next = joint_step(own.next for own in found)
    return comparison


def export(members: Members, **options: Any) -> Path:
    """Write one benchmark for all `members`. `Study.export` describes the `options`."""
    folder, snapshots = members.folder, members.snapshots()

    def prepare(member: Member) -> tuple[Publication, Path]:
        others = [other for other in snapshots if other.folder != member.folder]
        return prepare_export(Snapshot(member.config, member.folder, others), folder, **options)

    prepared = members.check(prepare)
    publications = [publication for publication, _ in prepared.values()]
    first, bundle = next(iter(prepared.values()))
    rounds, codebook = first.scored.named_rounds, options.get("codebook")
    is_headline = not (rounds or codebook)
    has_comparison = bool(first.replication and is_headline and _current_comparison(members))
    write_project_benchmark(publications, folder, bundle, with_comparison=has_comparison)
    result = ProjectResult(command="export", covers=["answers"], rounds=rounds, codebook=codebook)
    if first.replication and is_headline:
        result.covers.append("package")
    record_result(folder, bundle, result, snapshots)
    return bundle


def _estimate_flags(found: Estimates, unit: str | None) -> list[str]:
    """Return the options with which the shares `found` are estimated again in the same way."""
    flags = ["--unit", found.unit] if unit else []
    if found.rounds:
        flags += ["--round", ",".join(found.rounds)]
    return [*flags, "--drawn-at-random"] if found.drawn_at_random else flags


def _write_report(
    members: Members, scores: Sequence[StudyAgreement], edition: Edition, result: ProjectResult
) -> StudyAgreement:
    """Write the report across the studies' `scores`, and record it as `result`."""
    folder = members.folder
    results = folder.results(result.rounds, result.codebook)
    sections = []
    if results == folder.path and (comparison := _current_comparison(members)):
        sections.append(comparison_section(comparison, folder.estimates))
        result.covers.append("estimates")
    links = {own.targets[0].target: quote(relative_path(own.wrote[0], results)) for own in scores}
    agreement = Agreement(target for own in scores for target in own.targets)
    wrote = write_report(
        agreement, results, sections=[*sections, studies_section(links)], edition=edition
    )
    record_result(folder, wrote[0], result, members.snapshots())
    wrote += [own.wrote[0] for own in scores]
    return StudyAgreement(agreement.targets, wrote, pilot=edition.pilot)


def _current_comparison(members: Members) -> Comparison | None:
    """Return the stored comparison of shares. One that is stale gives a warning instead."""
    folder = members.folder
    path = folder.estimates / f"{WHOLE_CORPUS}.json"
    if not path.exists():
        return None
    if is_current(folder, folder.estimates_page, members.snapshots()):
        return read_json(path, Comparison)
    log.warning(
        "%s is from before a study changed, so is not in the report or an export. Run "
        "`discovery estimate` on the project.",
        folder.estimates_page,
    )
    return None
