"""Run each job once those that it depends on are done, side by side where several are ready."""

from collections.abc import Callable, Collection, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextvars import copy_context
from graphlib import TopologicalSorter

MOST_AT_ONCE = 32  # threads for one rollout. The gate limits the calls of all rollouts together.

Job = Callable[[], None]


def run_jobs(needs: Mapping[int, Collection[int]], job_at: Callable[[int], Job | None]) -> None:
    """`job_at` is asked about each place once those that it `needs` are done, and gives None to skip it.

    A job with nothing to run beside it stays on this thread, so a chain starts no thread at all.
    """
    order = TopologicalSorter(needs)
    order.prepare()
    running: dict[Future[None], int] = {}
    with ThreadPoolExecutor(MOST_AT_ONCE) as threads:
        while order.is_active():
            jobs = _ready_jobs(order, job_at)
            if len(jobs) == 1 and not running:
                place, job = jobs.popitem()
                job()
                order.done(place)
                continue
            for place, job in jobs.items():
                running[threads.submit(copy_context().run, job)] = place
            for finished in wait(running, return_when=FIRST_COMPLETED).done:
                finished.result()
                order.done(running.pop(finished))


def _ready_jobs(order: TopologicalSorter[int], job_at: Callable[[int], Job | None]) -> dict[int, Job]:
    """Skipping one place may make others ready."""
    jobs = {}
    while places := order.get_ready():
        for place in places:
            if job := job_at(place):
                jobs[place] = job
            else:
                order.done(place)
    return jobs
