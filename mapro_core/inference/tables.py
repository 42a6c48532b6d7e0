"""Check a caller's reward tables and lay them out as the passes want them."""

from collections.abc import Iterable, Mapping
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from mapro_core.errors import InputError
from mapro_core.inference.passes import Array, Tables
from mapro_core.inference.plan import Name, Plan, cached_plan

Nodes = Mapping[Name, ArrayLike]
Edges = Mapping[tuple[Name, Name], ArrayLike]


def prepare(nodes: Nodes[Name], edges: Edges[Name]) -> tuple[Plan[Name], Tables]:
    """The plan for these rewards, and their logs as a batch of one."""
    arrays = [_numbers(name, table, 1) for name, table in nodes.items()]
    plan = cached_plan(tuple(nodes), tuple(map(len, arrays)), tuple(edges))
    for (edge, table), (a, b) in zip(edges.items(), plan.pairs, strict=True):
        array = _numbers(edge, table, 2)
        if array.shape != (plan.sizes[a], plan.sizes[b]):
            raise InputError(
                f"The rewards of {edge!r} are {array.shape[0]} x {array.shape[1]}. Make them {plan.sizes[a]} x "
                f"{plan.sizes[b]}: a row per candidate of {edge[0]!r} and a column per candidate of {edge[1]!r}."
            )
        arrays.append(array)
    if not arrays:
        return plan, []
    # One check and one logarithm for all tables: on small ones the cost is in the number of NumPy calls.
    flat = np.concatenate(arrays, axis=None)
    if not (flat.min() >= 0 and flat.max() < np.inf):  # NaN fails both.
        raise _bad_reward((*nodes, *edges), arrays)
    with np.errstate(divide="ignore"):
        np.log(flat, out=flat)
    tables, start = [], 0
    for array in arrays:
        end = start + array.size
        tables.append(flat[start:end].reshape(*array.shape, 1))
        start = end
    return plan, tables


def preferences(plan: Plan[Name], prefer: Mapping[Name, int] | None) -> dict[int, int]:
    """The preferred candidates by agent number."""
    if not prefer:
        return {}
    number = {name: i for i, name in enumerate(plan.names)}
    for name, index in prefer.items():
        if name not in number:
            raise InputError(f"`prefer` names {name!r}, which has no rewards. Name one of the agents.")
        if not isinstance(index, Integral) or not 0 <= index < plan.sizes[number[name]]:
            raise InputError(
                f"`prefer` asks for candidate {index!r} of {name!r}. Give an index from 0 to "
                f"{plan.sizes[number[name]] - 1}."
            )
    return {number[name]: int(index) for name, index in prefer.items()}


def _numbers(owner: object, table: ArrayLike, axes: int) -> Array:
    try:
        array = np.asarray(table, dtype=np.float64)
    except (TypeError, ValueError, OverflowError):
        array = None
    if array is None or array.ndim != axes:
        wanted = "a list of numbers, one per candidate" if axes == 1 else "a matrix of numbers, with rows of one length"
        raise InputError(f"The rewards of {owner!r} cannot be read. Give {wanted}.")
    return array


def _bad_reward(owners: Iterable[object], arrays: Iterable[Array]) -> InputError:
    owner, array, place = next(
        (owner, array, place)
        for owner, array in zip(owners, arrays, strict=True)
        for place in np.argwhere(~np.isfinite(array) | (array < 0)).tolist()
    )
    return InputError(
        f"The reward of {owner!r} at {place} is {array[*place]}. Give finite numbers of 0 or more, not their logs; "
        "0 rules a choice out."
    )
