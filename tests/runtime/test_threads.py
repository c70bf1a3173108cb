"""The limit on BLAS, as threadpoolctl itself reports it."""

import contextlib
import itertools
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import numpy as np
import pytest
import sklearn.cluster  # noqa: F401  (It loads OpenMP, whose limit each thread has for itself.)
from threadpoolctl import threadpool_info, threadpool_limits

import nnopt
from nnopt.runtime.threads import blas_threads


def counts(api=None):
    return {pool["num_threads"] for pool in threadpool_info() if api in (None, pool["user_api"])}


@pytest.fixture
def three_blas_threads():
    """Set from a thread that then ends, since threadpoolctl lets one thread at a time decide."""

    def elsewhere(function, *arguments):
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(function, *arguments).result()

    limit = elsewhere(threadpool_limits, 3, "blas")
    assert counts("blas") == {3}
    yield
    elsewhere(limit.restore_original_limits)


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_the_lowest_open_limit_holds_and_none_is_left_behind(three_blas_threads, order):
    limits = {0: 2, 1: 1, 2: 8}
    with contextlib.ExitStack() as stack:
        threads = [stack.enter_context(ThreadPoolExecutor(1)) for _ in limits]
        before = [thread.submit(counts, "openmp").result() for thread in threads]
        contexts = [blas_threads(count) for count in limits.values()]
        for thread, context in zip(threads, contexts, strict=True):
            thread.submit(context.__enter__).result()
        assert threads[1].submit(counts).result() == {1}
        for at in order:
            threads[at].submit(contexts[at].__exit__, None, None, None).result()
            del limits[at]
            assert counts("blas") == {min([3, *limits.values()])}
        assert [thread.submit(counts, "openmp").result() for thread in threads] == before


def test_a_users_own_limit_is_never_raised():
    with threadpool_limits(1):
        with blas_threads(2):
            assert counts() == {1}
        assert counts() == {1}


def test_an_error_puts_the_limit_back(three_blas_threads):
    with pytest.raises(KeyError), blas_threads(1):
        raise KeyError
    assert counts("blas") == {3}


def test_solves_that_overlap_leave_blas_as_they_found_it(three_blas_threads):
    problem = nnopt.QUBO(np.random.default_rng(0).normal(size=(60, 60)))
    first_runs, second_runs, first_ended, seen = Event(), Event(), Event(), []

    def solve(running, awaited):
        def pause(progress):
            if progress.stage == "hopfield" and not running.is_set():
                running.set()
                assert awaited.wait(60)
                seen.append(counts("blas"))

        nnopt.solve(problem, "hopfield", threads=1, effort=0.1, callback=pause)

    with ThreadPoolExecutor(2) as pool:
        first = pool.submit(solve, first_runs, second_runs)
        assert first_runs.wait(60)
        second = pool.submit(solve, second_runs, first_ended)
        first.result()
        first_ended.set()
        second.result()
        assert (seen, counts("blas")) == ([{1}, {1}], {3})
