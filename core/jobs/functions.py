"""How a job becomes a Python function, and its result a frame."""

import inspect
import textwrap
import warnings
from collections.abc import Callable
from dataclasses import MISSING
from difflib import get_close_matches
from functools import wraps
from inspect import Parameter
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar, cast

from ..errors import TokenloupeError, TokenloupeWarning
from ..text.messages import is_omission, listed
from .job import JobResult, options_of

if TYPE_CHECKING:
    import pandas as pd

P = ParamSpec("P")
J = TypeVar("J")
R = TypeVar("R")
_USERS_FRAME = 4  # Above `to_frame`, the public function and its wrapper.


class WrongArguments(TokenloupeError, TypeError):
    """A function was given an argument that it doesn't take, or lacks one."""


def takes(job_type: Callable[P, J]) -> Callable[[Callable[[J], R]], Callable[P, R]]:
    """Give a function of a job that job's options as its parameters, with their types and their help."""
    options = options_of(cast(type, job_type))
    names = [option.name for option in options]
    parameters = [
        Parameter(
            option.name,
            Parameter.POSITIONAL_OR_KEYWORD if option.is_positional else Parameter.KEYWORD_ONLY,
            default=Parameter.empty if option.default is MISSING else option.default,
            annotation=option.type,
        )
        for option in options
    ]
    explained = "\n".join(
        textwrap.fill(f"{option.name}: {option.help}", 100, initial_indent="    ", subsequent_indent=" " * 8)
        for option in options
    )

    def decorate(function: Callable[[J], R]) -> Callable[P, R]:
        signature = inspect.signature(function).replace(parameters=parameters)

        @wraps(function)
        def call(*arguments: P.args, **keywords: P.kwargs) -> R:
            for keyword in keywords.keys() - names:
                near = get_close_matches(keyword, names, 1)
                advice = f"Did you mean {near[0]!r}?" if near else f"It takes {listed(names)}."
                raise WrongArguments(f"{function.__name__}() has no option {keyword!r}. {advice}")
            try:
                signature.bind(*arguments, **keywords)
            except TypeError as error:
                raise WrongArguments(f"{function.__name__}(): {error}.") from None
            return function(job_type(*arguments, **keywords))

        call.__doc__ = f"{inspect.getdoc(function)}\n\nArgs:\n{explained}"
        types = {option.name: option.type for option in options}
        call.__annotations__ = types | {"return": signature.return_annotation}
        cast(Any, call).__signature__ = signature
        return call

    return decorate


def to_frame(result: JobResult, **attrs: Any) -> "pd.DataFrame":
    """Give the rows, with the notes in `attrs`. Raise a failure, and warn of what no figure shows."""
    import pandas as pd

    if result.failure:
        raise result.failure
    for note in [*filter(is_omission, result.notes), *filter(None, [result.failed_check])]:
        warnings.warn(str(note), TokenloupeWarning, stacklevel=_USERS_FRAME)
    frame = pd.DataFrame(result.rows, columns=None if result.rows else list(result.dtypes or result.shown))
    with_gaps = [name for name in frame if {type(row.get(name)) for row in result.rows} == {int, type(None)}]
    frame = frame.astype(
        dict.fromkeys(with_gaps, "Int64")
        | {name: result.dtypes[name] for name in frame if name in result.dtypes}
    )
    frame.attrs = {"notes": list(map(str, result.notes)), **attrs}
    return frame
