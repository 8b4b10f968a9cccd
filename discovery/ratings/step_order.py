"""Taking the order of a scale's steps from the tables, where their format records it."""

from collections.abc import Sequence

from discovery.agreement.steps import evenly_spaced
from discovery.errors import InputError
from discovery.ratings.layout import Layout
from discovery.ratings.marks import answer_key
from discovery.ratings.shapes import counts
from discovery.scale import LABEL, NOT_ADDRESSED, Scale, plain


def recorded_steps(layouts: Sequence[Layout], off_scale: Sequence[str]) -> list[str] | None:
    """Return the categories in the order that the label's columns give them, if they do.

    Args:
        layouts: The tables. Value labels, ordered categoricals and columns of counts have an order.
        off_scale: The answers that the user has said are no steps.

    Raises:
        InputError: Two columns give different orders.
    """
    first = layouts[0]
    if first.shape == counts.SHAPE:
        columns = (first.answer(column.answer or "") for column in first.answers)
        orders = {"": {name: float(n) for n, name in enumerate(dict.fromkeys(columns))}}
    else:
        orders = {
            layout.table.place(column=column.name): codes
            for layout in layouts
            for column in layout.answers
            if column.question in (LABEL, None)
            if (codes := layout.table.source.codes.get(layout.table.name_in_file(column.name)))
        }
    if not orders:
        return None
    longest = max(orders, key=lambda place: len(orders[place]))
    position = {plain(name): code for name, code in orders[longest].items()}
    for place, codes in orders.items():
        names = [plain(name) for name in sorted(codes, key=codes.__getitem__)]
        theirs = [position[name] for name in names if name in position]
        if theirs not in (sorted(theirs), sorted(theirs, reverse=True)):
            raise InputError(
                f"{place}: orders its answers otherwise than {longest}. List every step, from one "
                "end to the other, with --categories."
            )
    no_answers = {*map(plain, first.asked.na), *map(plain, first.asked.missing)}
    codes = {
        name: code
        for name, code in sorted(orders[longest].items(), key=lambda pair: pair[1])
        if answer_key(name) not in ("", NOT_ADDRESSED) and plain(name) not in no_answers
    }
    scale = Scale.of(list(codes), ordered=True, off_scale=off_scale)
    steps = evenly_spaced({name: codes[name] for name in scale.on_scale})
    return list(scale.categories) if steps else None
