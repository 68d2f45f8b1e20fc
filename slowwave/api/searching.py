"""The verb with which an agent looks things up."""

from slowwave.api.front import Front
from slowwave.results import SearchResults

DEFAULT_LIMIT = 10


class Searching(Front):
    def search(
        self, query: str, *, limit: int = DEFAULT_LIMIT, archived: bool = False, record: bool = True
    ) -> SearchResults:
        """The active memories that best match by meaning and by text; with `archived`, those of any status.

        What is returned is recorded as recalled, unless `record` is false. The list has the search's `warnings`.
        """
        from slowwave.search.query import checked, search

        query = checked(query, limit)
        with self._session(changes=True) as session:
            return search(session, query, limit, archived=archived, record=record)
