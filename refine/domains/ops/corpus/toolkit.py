"""The corpus of one cluster. Each part is made when a tool first needs it, so that one missing part spoils no other."""

import hashlib
import threading
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from functools import cached_property
from typing import TYPE_CHECKING

from refine.core.errors import InputError
from refine.core.tools import BadCall
from refine.domains.ops.corpus.prometheus import Prometheus
from refine.domains.ops.corpus.reach import Site
from refine.domains.ops.corpus.results import short
from refine.domains.ops.corpus.tools import tools_of
from refine.retrieval import fitting
from refine.retrieval.sources import read_source

if TYPE_CHECKING:
    from refine.domains.ops.corpus.capacity import Planner
    from refine.domains.ops.corpus.cluster import Cluster
    from refine.domains.ops.corpus.runbooks import Runbooks


class OpsCorpus:
    """A `refine.corpus.Corpus` with no types."""

    def __init__(self, site: Site, sources: Sequence[str] = ()) -> None:
        self._site, self.prometheus = site, Prometheus(site)
        self._sources = [read_source(str(source), None) for source in sources]
        self._runbooks: Runbooks | None = None
        self._building = threading.Lock()

    @property
    def digest(self) -> str:
        """Of the user's sources. A fixture's runbooks follow from its seed, which the verifier pins."""
        return hashlib.sha256(" ".join(["ops", *(source.digest for source in self._sources)]).encode()).hexdigest()

    @property
    def tools(self) -> Sequence[Callable[..., str]]:
        return tools_of(self)

    def now(self) -> datetime:
        return self._site.access().now or datetime.now(UTC).replace(microsecond=0)

    @cached_property
    def cluster(self) -> "Cluster":
        from refine.domains.ops.corpus.cluster import Cluster

        return Cluster(self._site)

    @cached_property
    def planner(self) -> "Planner":
        from refine.domains.ops.corpus.capacity import Planner
        from refine.domains.ops.corpus.load_tests import read_load_tests

        if (path := self._site.access().load_tests) is None:
            raise BadCall("No table of load tests was given, so capacity cannot be planned.")
        try:
            return Planner(read_load_tests(path))
        except InputError as error:
            raise BadCall(f"The table of load tests cannot be used: {short(str(error), 400)}. Say so.") from None

    @property
    def has_documentation(self) -> bool:
        return bool(self._sources or self._site.access().runbooks)

    def prepare(self) -> None:
        with self._building:
            if self._runbooks is None and self.has_documentation:
                from refine.domains.ops.corpus.runbooks import Runbooks

                own = [read_source(str(folder), None)] if (folder := self._site.access().runbooks) else []
                self._runbooks = Runbooks(list({each.digest: each for each in (*own, *self._sources)}.values()))

    def search(self, query: str, tokens: int = 2000) -> str:
        if not query.strip():
            return fitting.cut("Say what you need, and of which app.", fitting.room(tokens))
        self.prepare()
        if self._runbooks is None:
            return fitting.cut("No documentation was given (--corpus).", fitting.room(tokens))
        return self._runbooks.text(query, tokens)

    def schema(self, name: str, tokens: int = 800) -> str:
        return fitting.cut("There are no schemas in the operations domain.", fitting.room(tokens))

    def examples(self, name: str, tokens: int = 800) -> str:
        return fitting.cut("There are no examples in the operations domain.", fitting.room(tokens))
