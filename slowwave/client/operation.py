"""Turns a generator of requests into a plain method on the blocking client, and a coroutine on the other."""

from collections.abc import Callable, Coroutine
from functools import wraps
from typing import Any, Concatenate, Generic, ParamSpec, Protocol, Self, TypeVar, overload

from slowwave.client.requests import Steps

P = ParamSpec("P")
T = TypeVar("T")


class Blocking(Protocol):
    def _run(self, steps: Steps[T]) -> T: ...


class Awaiting(Protocol):
    async def _run(self, steps: Steps[T]) -> T: ...


class Operation(Generic[P, T]):
    """Decorates such a generator. The overloads tell a type checker which kind of method each client has."""

    def __init__(self, steps: Callable[Concatenate[Any, P], Steps[T]]) -> None:
        self.steps = steps
        self.__doc__ = steps.__doc__

    @overload
    def __get__(self, client: None, owner: type) -> Self: ...
    @overload
    def __get__(self, client: Awaiting, owner: type) -> Callable[P, Coroutine[Any, Any, T]]: ...
    @overload
    def __get__(self, client: Blocking, owner: type) -> Callable[P, T]: ...
    def __get__(self, client: Any, owner: type) -> object:
        if client is None:
            return self
        steps = self.steps.__get__(client)
        return wraps(steps)(lambda *arguments, **options: client._run(steps(*arguments, **options)))
