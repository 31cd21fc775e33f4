"""Read a rosbag2 sqlite3 file, whole or damaged, without touching it or its folder."""

import os
import shutil
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from nino_pose_verify.data.recording import Topic, absolute
from nino_pose_verify.formats.bags.storage import Held, StorageFile, UnreadableError, add_topic

#: Beside a file, these hold what a recorder that was killed had not yet moved into it.
_LOGS = ("-wal", "-journal")
_MAX_ROW_ID = 2**40
#: SQLite's complaint about a damaged schema can quote bytes that are not text.
_DAMAGE = (sqlite3.DatabaseError, UnicodeDecodeError)


class SqliteFile(StorageFile):
    """A .db3 file. One that needs repair is first copied to the path that ``scratch`` gives."""

    def __init__(self, path: Path, name: str, scratch: Callable[[], Path]) -> None:
        super().__init__(name)
        self._database = sqlite3.connect(self._address(path, scratch), uri=True)
        try:
            # Without this SQLite refuses a file that is shorter than its header says.
            self._database.execute("PRAGMA writable_schema = ON")
            rows = self._database.execute("SELECT id, name, type FROM topics").fetchall()
        except _DAMAGE:
            self.close()
            raise UnreadableError(
                f"{name} is damaged at its start, or is a database that rosbag2 did not write. "
                "Copy it again from the computer that recorded it."
            ) from None
        rows = [row for row in rows if isinstance(row[0], int)]
        self._names = {key: absolute(str(topic)) for key, topic, _ in rows}
        counts = self._counts()
        for key, _, message_type in rows:
            add_topic(self.topics, self._names[key], Topic(str(message_type), counts[key]))
        if not counts.keys() <= self._names.keys():
            self.report("damaged")

    def read(self, into: Mapping[str, Held]) -> Iterator[int]:
        wanted = {key: name for key, name in self._names.items() if name in into}
        condition = f"topic_id IN ({', '.join(map(str, wanted))})"
        for _, key, time_ns, message in self._rows("topic_id, timestamp, data", condition):
            if key in wanted and isinstance(time_ns, int) and isinstance(message, bytes):
                data, arrivals_ns = into[wanted[key]]
                data.append(message)
                if arrivals_ns is not None:
                    arrivals_ns.append(time_ns)
                yield len(message)
            else:
                self.report("damaged")

    def close(self) -> None:
        self._database.close()

    def _counts(self) -> Counter[int]:
        query = "SELECT topic_id, count(*) FROM messages GROUP BY topic_id"
        try:
            return Counter(dict(self._database.execute(query)))
        except _DAMAGE:
            return Counter(key for _, key in self._rows("topic_id", "1"))

    def _rows(self, columns: str, condition: str) -> Iterator[Any]:
        """Yield rows of the messages table, id first, leaping ever further over damaged pages."""
        query = f"SELECT id, {columns} FROM messages NOT INDEXED WHERE id > ? AND {condition}"
        after, leap = -1, 1
        while after < _MAX_ROW_ID:
            row = None
            try:
                for row in self._database.execute(query, (after,)):
                    yield row
                return
            except _DAMAGE:
                self.report("damaged")
            if row is not None and isinstance(row[0], int) and row[0] > after:
                after, leap = row[0], 1
            after, leap = after + leap, 2 * leap

    def _address(self, path: Path, scratch: Callable[[], Path]) -> str:
        """Return the URI to open: the file itself, or a copy that SQLite may repair."""
        size = path.stat().st_size
        with path.open("rb") as stream:
            header = stream.read(32)
        page_size = int.from_bytes(header[16:18], "big")
        page_size = page_size if page_size >= 512 else 65536
        logs = [log for log in _LOGS if Path(f"{path}{log}").is_file()]
        logs = [log for log in logs if Path(f"{path}{log}").stat().st_size]
        if not logs and (size % page_size or size < page_size * int.from_bytes(header[28:], "big")):
            self.report("cut")
        if not logs and not size % page_size:
            return f"{path.resolve().as_uri()}?mode=ro&immutable=1"
        copy = scratch()
        for suffix in ("", *logs):
            shutil.copyfile(f"{path}{suffix}", f"{copy}{suffix}")
        # SQLite would fill the rest of a page that is cut with zeros, and hand those out as data.
        os.truncate(copy, size - size % page_size)
        return copy.resolve().as_uri()
