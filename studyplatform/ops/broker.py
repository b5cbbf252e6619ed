"""A Celery broker in a SQLite file, so that a laptop needs no broker server."""

from queue import Empty
from typing import Any

from django.conf import settings
from filelock import FileLock
from kombu.transport import sqlalchemy

_COUNT_WAITING_SQL = (
    "SELECT count(*) FROM kombu_message JOIN kombu_queue ON kombu_queue.id = queue_id "
    "WHERE visible AND kombu_queue.name = ?"
)


class _Channel(sqlalchemy.Channel):
    def _new_queue(self, queue: str, **kwargs: Any) -> None:
        # Processes that start together would race to create the tables and the queue.
        with FileLock(settings.DATA_DIR / "broker.lock"):
            super()._new_queue(queue, **kwargs)

    def _get(self, queue: str, timeout: float | None = None) -> Any:
        # kombu takes a write lock on every poll and keeps delivered rows for ever.
        if not self._size(queue):
            raise Empty
        message = super()._get(queue)
        delivered = self.session.query(self.message_cls).filter(self.message_cls.visible.is_(False))
        delivered.delete(synchronize_session=False)
        self.session.commit()
        return message

    def _size(self, queue: str) -> int:
        # Every lane asks five times a second, and through the ORM that would keep an idle laptop busy.
        size: int = self.session.connection().exec_driver_sql(_COUNT_WAITING_SQL, (queue,)).scalar()
        self.session.commit()  # or the session would keep its connection from the pool
        return size


class Transport(sqlalchemy.Transport):
    Channel = _Channel
    polling_interval = 0.2  # as a transport option it would be handed to SQLAlchemy, which refuses it
