"""The work on one set of shards: their counters, and the lists that wait to be refreshed."""

from daemon.refresh.backlog import Stamp
from daemon.refresh.mirror import Mirror
from daemon.refresh.refreshers import REFRESHERS
from daemon.refresh.voters import VoterCards
from store.counters import Counters
from store.errors import Conflict
from store.jobs import COUNTING, read_progress, report_progress, short_of
from store.log import Changes
from store.redis_store import Store
from store.state import Cursor, changes_until

BULK_CHANGES = 5_000  # for a batch this large, a sweep is quicker than a queue


class Shift:
    """It begins with a sweep, and ends when the shards change or at any error."""

    def __init__(self, store: Store, mirror: Mirror, jobs: frozenset[str]) -> None:
        self._store = store
        self._servers = store.run_ids()
        self.mirror = mirror
        self.jobs = jobs
        self.counters = Counters(store, (COUNTING[job] for job in sorted(jobs)))
        since = min(short_of(mirror.cursor), *read_progress(store, COUNTING), key=changes_until)
        voters = VoterCards(store, self.counters, mirror.numbers)
        self._refreshers = [
            kind(store, self.counters, mirror, voters, since)
            for kind in REFRESHERS
            if self.counters.shards(kind.view)
        ]
        self._reported: dict[str, Cursor] = {}

    @property
    def cursors(self) -> set[Cursor]:
        return {self.mirror.cursor, *(table.state.cursor for table in self.counters.tables)}

    @property
    def is_done(self) -> bool:
        return set(self._reported.values()) == {self.mirror.cursor}

    def count(self, changes: Changes) -> None:
        """Add a batch to whatever stands at its start, and queue the lists that it moved."""
        mirror, stamp = self.mirror, Stamp(changes.start, changes.entries[0].time)
        news = mirror.apply(changes) if mirror.cursor == changes.start else None
        added = self.counters.add(changes)
        for refresher in self._refreshers:
            if news:
                refresher.note_news(news, stamp)
            refresher.backlog.note_drift(len(changes), mirror.totals.orders, stamp)
            if len(changes) > BULK_CHANGES:
                refresher.backlog.owe_sweep(stamp)
            else:
                refresher.note(added.get(refresher.view, {}), changes, stamp)

    def refresh(self, deadline: int, is_quiet: bool, is_streaming: bool) -> bool:
        """Publish a batch of each kind of list, and say whether there was any."""
        published = [each.refresh(deadline, is_quiet, is_streaming) for each in self._refreshers]
        by_view = {
            each.view: each.backlog.progress(self.mirror.cursor) for each in self._refreshers
        }
        progress = {job: by_view[COUNTING[job].view] for job in self.jobs}
        if progress != self._reported:
            report_progress(self._store, deadline, progress)
            self._reported = progress
        return any(published)

    def check(self) -> None:
        """Raise `Conflict` if Redis may have lost counters or lists, or the model is another."""
        self.counters.check()
        if self._store.run_ids() != self._servers or self.mirror.reload_model():
            raise Conflict
