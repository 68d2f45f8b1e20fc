"""Paginates API lists. Each page is a plain JSON array, and a `Link` header leads to the next."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, TypeVar
from urllib.parse import urlencode

from fastapi import Depends, Query, Request, Response

from slowwave.interfaces.web.limits import MAX_PAGE

Item = TypeVar("Item")


@dataclass(frozen=True)
class Pager:
    request: Request
    response: Response
    limit: Annotated[int, Query(ge=1, le=MAX_PAGE)] = 100
    offset: Annotated[int, Query(ge=0, le=10**9)] = 0

    @property
    def reach(self) -> int:
        """Return how many items to fetch from the start in order to fill this page and detect a next one."""
        return self.offset + self.limit + 1

    def page(self, from_the_start: Sequence[Item]) -> list[Item]:
        return self.trim(from_the_start[self.offset :])

    def trim(self, from_the_offset: Sequence[Item]) -> list[Item]:
        if len(from_the_offset) > self.limit:
            query = urlencode({**self.request.query_params, "offset": self.offset + self.limit})
            self.response.headers["Link"] = f'<{self.request.scope["raw_path"].decode()}?{query}>; rel="next"'
        return list(from_the_offset[: self.limit])


Paged = Annotated[Pager, Depends()]
