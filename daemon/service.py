"""The daemon: puts its parts together, and runs them until a signal stops it."""

import gc
import logging
import sys
import time
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING

from cobuy.connection import RedisErrors
from consumers.decoding import Decoder
from daemon import logs, policy
from daemon.background.process import BackgroundProcess
from daemon.crew import running
from daemon.health import Doctor
from daemon.intake import Intake
from daemon.loops import Loop
from daemon.private_redis import PrivateRedis
from daemon.pulse import Pulse
from daemon.refresh.worker import Worker
from daemon.settings import KAFKA, Settings
from daemon.warm_up import warm_up
from daemon.web.app import create_app
from daemon.web.parts import Parts
from daemon.web.server import bind, serve
from store.counters import is_far_behind
from store.redis_store import Store
from store.reports import DaemonReport, is_current, post_report, read_reports

if TYPE_CHECKING:
    from consumers.kafka_clients import Probe

WATCH_SECONDS = 2.0
PACE_SECONDS = 0.2  # how often the Kafka reader asks whether counting keeps up
SWITCH_SECONDS = 0.001  # how long a thread waits for the GIL after each read from a socket
GC_THRESHOLD = 100_000  # a batch makes tens of thousands of objects, and no cycles

log = logging.getLogger("cobuy")


class Service:
    def __init__(self, store: Store, settings: Settings) -> None:
        self._listener = bind(settings.listen)
        self._host, port = self._listener.getsockname()[:2]
        self.url = f"http://{settings.listen.rpartition(':')[0]}:{port}"
        self._store = store
        self._settings = settings = policy.for_daemon(store, settings)
        self._worker = Worker(store, settings, prepare=warm_up)
        self._decoder = Decoder(settings.event_format, settings.mapping, settings.rating_scale)
        self.intake = Intake(store)
        self._pulse = Pulse(settings)
        self.loops = [self._worker.loop, BackgroundProcess(store, settings).loop]
        probe = self._add_kafka() if settings.kafka else None
        self._doctor = Doctor(store, self.intake, probe, self.loops, lambda: self.is_ready)

    @property
    def is_ready(self) -> bool:
        return self._worker.is_ready

    def run(self) -> None:
        """Blocks until SIGTERM or SIGINT."""
        parts = Parts(
            self._store,
            self._settings,
            self._decoder,
            self.intake,
            self._doctor,
            self._worker,
            self._pulse,
        )
        app = create_app(parts, self._host)
        logs.log_as_json()
        sys.setswitchinterval(SWITCH_SECONDS)
        gc.set_threshold(GC_THRESHOLD)
        with ExitStack() as stack:
            stack.callback(self._withdraw)
            stack.enter_context(running(self.loops, self._worker.leases))
            stack.enter_context(running([Loop("watch", self._watch, pause=WATCH_SECONDS)]))
            log.info("Started.", extra={"url": self.url, "redis": self._store.address})
            serve(app, self._listener)
        log.info("Stopped.")

    def _add_kafka(self) -> "Probe":
        from consumers.kafka_clients import Brokers, Probe
        from consumers.kafka_reader import KafkaReader

        settings = self._settings
        brokers = Brokers(**settings.pick(KAFKA))
        reader = KafkaReader(
            self._store,
            self.intake.record,
            brokers,
            settings.group or settings.prefix,
            self._decoder,
            settings.dead_letter_topic,
        )

        def read() -> None:
            if is_far_behind(self._store):
                time.sleep(PACE_SECONDS)
                return
            next_check = time.monotonic() + PACE_SECONDS
            while time.monotonic() < next_check:
                reader.step()

        self.loops.append(Loop("kafka", read, close=reader.close))
        return Probe(brokers)

    def _watch(self) -> None:
        if not self._settings.redis:
            PrivateRedis(self._settings.data_dir).keep_alive()
        health = self._doctor.watch()
        self._pulse.note(health)
        report = DaemonReport(time.time(), self.url, health.status, health.problems, health.lag)
        post_report(self._store, self._worker.leases.name, report)
        policy.remember(self._store, self._settings)
        for name, other in read_reports(self._store).items():
            if not is_current(other):
                post_report(self._store, name, None)

    def _withdraw(self) -> None:
        with suppress(*RedisErrors):
            post_report(self._store, self._worker.leases.name, None)
