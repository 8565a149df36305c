"""How scores reach the records of a run under way."""

from collections.abc import Sequence
from contextlib import closing

from refine.core.task import Task
from refine.metrics.metric import Recalled
from refine.metrics.metric_set import MetricSet
from refine.records.folder import RunFolder
from refine.records.record import Key, Record, read_records
from refine.records.slim import read_slim_records


class Scores:
    def __init__(self, metric_set: MetricSet, tasks: Sequence[Task], folder: RunFolder) -> None:
        self._metric_set, self._folder = metric_set, folder
        self._tasks = {task.id: task for task in tasks}
        self._unwritten: dict[Key, Record] = {}

    def fill_in(self) -> None:
        """Appends each earlier record that gains a score, even of an arm or a task that this command leaves out."""
        if not self._metric_set.pins:
            return
        slim_records = (slim for arm in read_slim_records(self._folder.records).values() for slim in arm)
        if lacking := {slim.key for slim in slim_records if self._metric_set.lacks(slim.outcome, slim.metrics)}:
            tasks = {name: Recalled.of(entry) for name, entry in self._folder.tasks().items()} | self._tasks
            records = (record for record in read_records(self._folder.records) if record.key in lacking)
            with closing(self._metric_set.amended(records, len(lacking), tasks.__getitem__)) as amended:
                for record in amended:
                    self._folder.append(record)

    def added(self, record: Record) -> Record:
        """Returns a new attempt's record with its scores. Any thread may call it."""
        if self._metric_set.lacks(record.outcome, record.metrics):
            self._unwritten[record.key] = record
        return self._metric_set.measure(self._tasks[record.task], record)

    def written(self, record: Record) -> None:
        self._unwritten.pop(record.key, None)

    def close(self) -> None:
        """Writes the attempts that were waiting for a score when the run stopped, since they are paid for."""
        while self._unwritten:
            self._folder.append(self._unwritten.popitem()[1])
