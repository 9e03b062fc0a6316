"""Binds a question's filters to a layout."""

from collections.abc import Iterator

from fastparse.columns import Column
from fastparse.conditions import Meets, Predicate
from pydoop_jobs.compiler.dimensions import Dimensions
from pydoop_jobs.compiler.expressions import Expression, call
from pydoop_jobs.compiler.logged import NOTHING
from pydoop_jobs.layouts.layout import name_key
from pydoop_jobs.model.filters import Choice, Filter, Numbers, Pattern, Times
from pydoop_jobs.model.names import Name, Type
from pydoop_jobs.model.question import Question

_FOR_A_REGEX = 3 << 20  # bytes. A larger cache misses the processor's, and is slower than asking again.
_ONLY_BOTS = Choice(frozenset([b"bot"]), frozenset())


class ImpossibleError(ValueError):
    """A condition names a value that its column can never have."""


def condition(wanted: Filter, question: Question, dimensions: Dimensions) -> Expression:
    from fastparse.predicates import Between, During, OneOf

    name, test = wanted.name, wanted.test
    if isinstance(test, Times | Numbers):
        column = dimensions.typed(name, Type.TIME if isinstance(test, Times) else Type.NUMBER)
        return call(Meets, column, False, call(During if isinstance(test, Times) else Between, column, *test))
    column = dimensions.marked(question.marks, name, dimensions.tested(name))
    if isinstance(test, Pattern):
        from fastparse.regexes import found_among

        labels = question.labels_of(name)
        found = found_among(test.pattern, [label for _, label in labels])
        named = [call(OneOf, column, frozenset(value for value, label in labels if label in found))] * bool(
            found
        )
        return call(
            Meets, column, wanted.is_negated, call(_regex, column, test.pattern, *dimensions.memo), *named
        )
    labelled = frozenset(value for value, label in question.labels_of(name) if _is_chosen(label, test))
    if wanted.derived and dimensions.is_derived(name):
        if isinstance(wanted.derived, str) and not labelled:
            raise ImpossibleError(wanted.derived)
        test = test if isinstance(wanted.derived, str) else wanted.derived
        if name_key(name.text) == "device" and test == _ONLY_BOTS:
            column = dimensions.of_the_agent("bot")  # which is far less work
    try:
        predicates = list(_predicates(test._replace(values=test.values | labelled), name, column, dimensions))
    except ValueError as error:
        raise ImpossibleError(f"{wanted.text}: {error}") from None
    if dimensions.is_client(name) and all(column not in each.arguments for each in predicates):
        column = NOTHING  # so the address need not be printed
    return call(Meets, column, wanted.is_negated, *predicates)


def _is_chosen(label: bytes, choice: Choice) -> bool:
    from fastparse.predicates import matches

    return label in choice.values or any(matches(label, pieces) for pieces in choice.wildcards)


def _predicates(
    choice: Choice, name: Name, column: Expression, dimensions: Dimensions
) -> Iterator[Expression]:
    from fastparse.predicates import InNetworks, OneOf, Wildcard
    from pydoop_jobs.compiler.networks import networks_among

    printed = {dimensions.as_printed(name, value) for value in choice.values}
    networks, ranges = networks_among(printed, are_addresses := dimensions.holds_addresses(name))
    if ranges:
        yield call(InNetworks, dimensions.address_in(name, column), ranges)
    if values := printed - networks if are_addresses else printed:
        yield call(OneOf, column, frozenset(values))
    yield from (call(Wildcard, column, pieces) for pieces in sorted(choice.wildcards))


def _regex(source: Column, pattern: bytes, key: bytes, memo_bytes: int) -> Predicate:
    from fastparse.memo import Memo
    from fastparse.regexes import Regex
    from pydoop_jobs.compiler.literals import required_words

    return Regex(source, pattern, required_words(pattern), Memo(key, min(memo_bytes, _FOR_A_REGEX)))
