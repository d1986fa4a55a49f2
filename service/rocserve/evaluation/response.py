"""Converts an `Evaluation` to a response: arrays along slices become a dictionary per slice, and warnings text."""

import math
from collections.abc import Iterator
from heapq import nsmallest
from typing import Any

import numpy as np

from rocserve.core.inference.statistic import Estimate
from rocserve.errors import pointer
from rocserve.evaluation.results import Evaluation, Inline, Nullable, SlicedResult
from rocserve.evaluation.warnings import MOST_WARNINGS, SliceWarning
from rocserve.schemas.responses import Caveat


def response_of(measures: Evaluation[Any]) -> dict[str, Any]:
    """The endpoint's response. Long arrays, such as curves, remain numpy arrays."""
    (response,) = _results(measures.overall, 1)
    if measures.segments:
        response["segments"] = [
            segment
            for by, values, conditions, result, _ in measures.segments
            for segment in _results(result, len(values), by=[by] * len(values), value=values, conditions=conditions)
        ]
    if labelling := measures.labelling:
        response["data"]["unlabelled"], response["sampling"] = labelling.unlabelled, labelling.strata
    response["task"], response["warnings"] = measures.task, _warnings(measures)
    return response


def _results(result: SlicedResult[Any], slices: int, **first: list[Any]) -> list[dict[str, Any]]:
    columns = first | _columns(
        vars(result.measures) | {"targets": result.targets, "label": result.label, "data": result.data}, slices
    )
    if result.classes is not None:
        columns["classes"] = [[] for _ in range(slices)]
        for stack in result.classes:
            count = len(stack.label or ()) // slices
            classes = _results(stack, slices * count)
            for index, of_slice in enumerate(columns["classes"]):
                of_slice += classes[index * count : (index + 1) * count]
    results = _rows(columns)
    for each, gaps in zip(results, by_slice(result.gaps, slices) if result.gaps else (), strict=False):
        if gaps is not None:
            each["gaps"] = gaps
    return results


def by_slice(member: Any, slices: int) -> list[Any]:
    """A member of an evaluation as a plain Python value for each slice."""
    kind = type(member)
    if kind is np.ndarray:
        return _numbers(member)
    if kind is list:
        return member  # type: ignore[no-any-return]
    if kind is str:
        return [member] * slices
    if kind is Estimate:
        members = zip(*map(_numbers, member), strict=True)
        return [
            {"value": value, "low": low, "high": high, "standard_error": error} for value, low, high, error in members
        ]
    if kind is Nullable:
        values = [None] * slices if member.measures is None else by_slice(member.measures, slices)
        return [value if has else None for value, has in zip(values, member.where.tolist(), strict=True)]
    if kind is tuple:
        return list(map(list, zip(*(by_slice(each, slices) for each in member), strict=True))) or [
            [] for _ in range(slices)
        ]
    return _rows(_columns(member if kind is dict else vars(member), slices))


def _numbers(values: Any) -> list[Any]:
    numbers: list[Any] = values.tolist()
    if values.dtype.kind != "f" or math.isfinite(sum(numbers)):
        return numbers
    for at in np.flatnonzero(~np.isfinite(values)).tolist():
        numbers[at] = None
    return numbers


def _columns(members: dict[str, Any], slices: int) -> dict[str, list[Any]]:
    columns: dict[str, list[Any]] = {}
    for name, member in members.items():
        if type(member) is Inline:
            columns |= _columns(member, slices)
        elif member is not None and name[0] != "_":
            columns[name] = by_slice(member, slices)
    return columns


def _rows(columns: dict[str, list[Any]]) -> list[dict[str, Any]]:
    names = tuple(columns)
    return [dict(zip(names, row)) for row in zip(*columns.values(), strict=True)]  # noqa: B905 (a third quicker)


def _warnings(measures: Evaluation[Any]) -> list[Caveat]:
    """The warnings in order: all rows before segments, and an average before its classes."""
    count = sum(warning.slices.size for _, warning in _located(measures))
    candidates = (
        (_rank(warning, first, index), position, index, warning)
        for position, (first, warning) in enumerate(_located(measures))
        for index in warning.slices[:MOST_WARNINGS].tolist()
    )
    listed: list[Caveat] = []
    for rank, _, index, warning in nsmallest(MOST_WARNINGS - (count > MOST_WARNINGS), candidates) if count else ():
        is_of_segment, is_of_class, segment, column = rank
        path = (*("segments", segment) * is_of_segment, *("classes", column) * is_of_class, *warning.path)
        listed.append({"code": warning.code, "message": warning.message(index), "pointer": pointer(path)})
    if count > MOST_WARNINGS:
        listed.append(
            {"code": "more_warnings", "message": f"{count - len(listed):,} more warnings are left out.", "pointer": ""}
        )
    return listed


def _rank(warning: SliceWarning, first_segment: int | None, index: int) -> tuple[bool, bool, int, int]:
    """A warning's sort key: whether it is about a segment and about a class, and their positions in the response."""
    classes = warning.classes or range(1)
    segment, column = divmod(index, len(classes))
    return first_segment is not None, warning.classes is not None, (first_segment or 0) + segment, classes[column]


def _located(measures: Evaluation[Any]) -> Iterator[tuple[int | None, SliceWarning]]:
    """Each warning, with the position of its column's first segment if it is about segments."""
    yield from ((None, warning) for warning in measures.warnings)
    first = 0
    for column in measures.segments:
        yield from ((first, warning) for warning in column.warnings)
        first += len(column.values)
