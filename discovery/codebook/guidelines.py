"""The annotators' guidelines, as a list of blocks that each output format lays out in its own way.

The guidelines never say how to weigh dimensions into the overall label, give no overall label for
an example, and do not state the hypothesis. Any of these would bias what the study measures.
"""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from markupsafe import Markup

from discovery.codebook.model import Codebook, Dimension
from discovery.files.templates import render
from discovery.scale import LABEL, NOT_ADDRESSED, SKIP


class Block(NamedTuple):
    """One heading, paragraph, list item or quotation of the guidelines."""

    kind: Literal["title", "heading", "subheading", "paragraph", "item", "quote"]
    text: str
    lead: str = ""
    """Words in bold before the text."""


def guidelines_markdown(blocks: Sequence[Block]) -> str:
    """Render the guidelines' blocks as Markdown."""
    return render("guidelines.md", blocks=blocks)


def guidelines_fragment(blocks: Sequence[Block]) -> Markup:
    """Render the guidelines' blocks as HTML to embed in another page."""
    return Markup(render("guidelines_body.html", blocks=blocks))


def guidelines_html(blocks: Sequence[Block]) -> str:
    """Render the guidelines' blocks as a complete HTML page, to read or print."""
    return render("guidelines.html", title=blocks[0].text, body=guidelines_fragment(blocks))


def guideline_blocks(
    codebook: Codebook, earlier: Sequence[Codebook] = (), *, dimensions: bool = True
) -> list[Block]:
    """Write the guidelines for a codebook.

    Args:
        codebook: The version to explain.
        earlier: The versions before it, oldest first. Their changes are listed too.
        dimensions: If false, never mention the dimensions. This is for annotators who give the
            overall label first.

    Returns:
        The blocks in reading order, starting with the title.
    """
    return [
        *_opening(codebook, earlier, dimensions),
        *_overall(codebook, dimensions),
        *(_dimensions(codebook) if dimensions else ()),
        *_hard_cases(),
        *_procedure(dimensions),
        *_summary(codebook, dimensions),
    ]


def _opening(book: Codebook, earlier: Sequence[Codebook], dimensions: bool) -> Iterator[Block]:
    yield Block("title", f"Annotation guidelines: {book.target}")
    yield Block("paragraph", f"Version {book.version}.")
    for version in (book, *reversed(earlier)):  # an annotator may have missed a version
        if changes := [c for c in version.changes if dimensions or c.question == LABEL]:
            span = (
                f"since version {book.version - 1}"
                if version is book
                else f"in version {version.version}"
            )
            yield Block("heading", f"What changed {span}")
            yield from (Block("item", change.description) for change in changes)
    yield Block("heading", "Before you start")
    yield Block(
        "paragraph",
        "The texts are other people's opinions, and some may be offensive or upsetting. "
        f"You may skip any text, with no reason given: answer {SKIP}. Take breaks when you like.",
        "Content warning.",
    )
    yield Block("heading", "What you are judging")
    yield Block(
        "paragraph",
        f"You judge the stance of each text's author toward the target, “{book.target}”. A stance "
        "may be implied: the text need not name the target, if a fair reader can tell where its "
        "author stands.",
    )
    yield Block("item", "An angry text can be in favor, and a cheerful one against.", "Not mood.")
    yield Block("item", "A false claim takes a side just as a true one does.", "Not truth.")
    yield Block("item", "Whether you agree with the author plays no part.", "Not your own view.")


def _overall(book: Codebook, dimensions: bool) -> Iterator[Block]:
    yield Block("heading", "The overall question")
    yield Block("paragraph", f"What is the author's stance toward “{book.target}”?")
    yield from _label_answers(book)
    if book.ordered:
        yield Block(
            "paragraph",
            "The answers are steps on a scale. Choose the side first, then how strongly the author "
            "holds it. A step says nothing of how sure you are.",
        )
    yield Block("paragraph", "These cases are easily confused:")
    neutral = book.scale.neutral
    no_side = f"Answer {neutral}." if neutral else f"If no answer fits, answer {SKIP}."
    yield Block("item", f"The author takes no side, or only reports. {no_side}", "Neutral.")
    yield Block(
        "item",
        "The author says things on both sides, which is not the same as taking none. Give the "
        "answer that you yourself judge to be the author's stance.",
        "Mixed.",
    )
    elsewhere = f" {NOT_ADDRESSED} is an answer for dimensions only." if dimensions else ""
    yield Block(
        "item",
        f"The text has no bearing on the target. {no_side}{elsewhere}",
        "Not addressed.",
    )
    yield Block(
        "item",
        f"You do not understand the text, or it depends on what you cannot see. Answer {SKIP}.",
        "Cannot tell.",
    )


def _dimensions(book: Codebook) -> Iterator[Block]:
    yield Block("heading", "The dimensions")
    yield Block(
        "paragraph",
        "A dimension is one issue that people argue about. Judge each by itself, from what the "
        "text says on that issue. Your answers may point in different directions, and that is "
        "fine. A mention is not a stance: naming an issue is not taking a side on it.",
    )
    by_id = {dimension.id: dimension for dimension in book.dimensions}
    for dimension in book.dimensions:
        yield Block("subheading", f"{dimension.name} ({dimension.id})")
        yield Block("paragraph", dimension.definition)
        if dimension.includes:
            yield Block("paragraph", "; ".join(dimension.includes) + ".", "It also covers:")
        yield from _dimension_answers(book, dimension)
        if neighbour := by_id.get(dimension.neighbour or ""):
            yield Block(
                "paragraph",
                f"{neighbour.definition} A text may address both.",
                f"Keep it apart from “{neighbour.name}”:",
            )
        for example in dimension.examples:
            lead = f"Example of {example.answer}:" if example.answer else "Example of the issue:"
            yield Block("quote", example.text, lead)
            if example.context:
                yield Block("paragraph", example.context, "Its context:")
            if example.reason:
                yield Block("paragraph", example.reason, "Why:")


def _hard_cases() -> Iterator[Block]:
    yield Block("heading", "Hard cases")
    for lead, advice in {
        "Sarcasm.": "Judge what the author means, not what the words say. If you cannot tell "
        "whether it is sarcasm, you cannot tell the stance.",
        "Quotations.": "A quoted view is the author's only if the text shows approval. Quoting in "
        "order to mock or refute is the opposite stance.",
        "Headlines.": "A shared headline takes no side unless its wording, or a comment, does.",
        "Questions.": "A question that expects one answer takes that side. A real one takes none.",
        "Bare hashtags.": "A hashtag counts where it plainly states a position. One that only "
        "names the topic does not.",
    }.items():
        yield Block("item", advice, lead)


def _procedure(dimensions: bool) -> Iterator[Block]:
    yield Block("heading", "Procedure")
    yield Block("item", "Work alone. Do not discuss the texts, look them up or ask a chatbot.")
    then = ", then each dimension" if dimensions else ""
    yield Block("item", f"Read the whole text. Answer the overall question{then}.")
    yield Block("item", "Answer all that your packet asks. A blank only means “not done yet”.")
    yield Block("item", "Use the note for anything that these guidelines do not settle.")


def _summary(book: Codebook, dimensions: bool) -> Iterator[Block]:
    yield Block("heading", "Crib")
    yield Block("subheading", f"Overall: {book.target}")
    yield from _label_answers(book)
    if dimensions:
        for dimension in book.dimensions:
            yield Block("subheading", dimension.name)
            yield from _pole_descriptions(book, dimension.id)
        yield Block("subheading", "On every dimension")
        meanings = book.scale.meanings(book.dimensions[0].id)
        for name in [NOT_ADDRESSED] if _has_steps(book) else meanings:
            yield Block("item", meanings[name], f"{name}:")
    yield Block("paragraph", "You cannot tell, or would rather not read it.", f"{SKIP}:")


def _label_answers(book: Codebook) -> Iterator[Block]:
    yield from _pole_descriptions(book, LABEL)
    meanings, others = book.meanings(LABEL), book.scale.others
    if not _has_steps(book):
        yield from (
            Block("item", meanings[name], f"{name}:") for name in others if name in meanings
        )
    if any(name not in meanings for name in others):
        lead = "The answers are, in order:" if book.ordered else "The answers are:"
        yield Block("item", ", ".join(book.categories) + ".", lead)


def _dimension_answers(book: Codebook, dimension: Dimension) -> Iterator[Block]:
    yield from _pole_descriptions(book, dimension.id)
    meanings = book.scale.meanings(dimension.id)
    meanings[NOT_ADDRESSED] += " Do not infer it from the other answers."
    for name in [NOT_ADDRESSED] if _has_steps(book) else meanings:
        yield Block("item", meanings[name], f"{name}:")


def _has_steps(book: Codebook) -> bool:
    return book.ordered and book.poles is not None


def _pole_descriptions(book: Codebook, question: str) -> Iterator[Block]:
    """Describe the two poles of a question, or every step if the scale is ordered."""
    if _has_steps(book):
        meanings = book.meanings(question)
        yield from (Block("item", meanings[step], f"{step}:") for step in book.categories)
        return
    favor, against = book.scale.side_names
    yield Block("item", book.questions[question].favor, f"{favor}:")
    yield Block("item", book.questions[question].against, f"{against}:")
