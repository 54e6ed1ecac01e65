import multiprocessing
import os
import resource
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.typing import NDArray

import ka_decay

RATES = np.array([0.1, 0.7, 2.0])
# This is several launches.
LONG = 5_000_000


def samples(count: int) -> tuple[NDArray[np.uint32], NDArray[np.float64]]:
    random = np.random.default_rng(count)
    return random.integers(len(RATES), size=count, dtype=np.uint32), random.random(count)


def check(count: int) -> None:
    kinds, times = samples(count)
    np.testing.assert_allclose(ka_decay.decay(RATES, kinds, times), np.exp(-RATES[kinds] * times), rtol=1e-14)


@contextmanager
def repeating(work: Callable[[], object]) -> Iterator[None]:
    """Has another thread do the work again and again."""
    stop = threading.Event()

    def repeat() -> None:
        while not stop.is_set():
            work()

    thread = threading.Thread(target=repeat)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


@pytest.mark.parametrize("count", [0, 1, 1000, LONG])
def test_it_agrees_with_numpy(count: int) -> None:
    check(count)


@pytest.mark.parametrize("count", [0, 1000, LONG])
def test_the_gradient_agrees_with_its_formula(count: int) -> None:
    kinds, times = samples(count)
    weights = times[::-1] + 1
    slopes = np.bincount(kinds, -weights * times * np.exp(-RATES[kinds] * times), minlength=len(RATES))
    np.testing.assert_allclose(ka_decay.gradient(RATES, kinds, times, weights), slopes, rtol=1e-10)


def peak_bytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def results_worth_of_memory_in_a_call() -> float:
    kinds, times = samples(4 * LONG)
    before = peak_bytes()
    left = ka_decay.decay(RATES, kinds, times)
    assert left.flags.owndata
    return (peak_bytes() - before) / left.nbytes


@pytest.mark.filterwarnings("ignore:.*fork")
def test_only_the_result_is_allocated() -> None:
    check(LONG)
    # The system counts Rust's memory too, and a child has a peak of its own. A copy of `kinds` would add a half.
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert 0.8 < pool.apply(results_worth_of_memory_in_a_call) < 1.1


def test_a_fault_is_an_exception_and_the_next_call_works() -> None:
    kinds, times = samples(LONG)
    kinds[-1] = 3
    with pytest.raises(ka_decay.KernelFault, match=rf"lib.rs:\d+, item \[{LONG - 1}\].*len is 3 but the index is 3"):
        ka_decay.decay(RATES, kinds, times)
    with pytest.raises(ka_decay.KernelFault, match="len is 3 but the index is 3"):
        ka_decay.gradient(RATES, kinds, times, times)
    check(10)


def test_arrays_that_do_not_suit_are_refused() -> None:
    kinds, times = samples(10)
    with pytest.raises(ValueError, match="`times` has 9 elements"):
        ka_decay.decay(RATES, kinds, times[1:])
    with pytest.raises((TypeError, ValueError), match="contiguous"):
        ka_decay.decay(RATES, kinds[::2], times[::2])
    with pytest.raises(TypeError):
        ka_decay.decay(RATES, kinds, times.astype(np.float32))


def is_cut_short() -> bool:
    amounts, sent = np.ones(10 * LONG, np.float32), threading.Event()

    def interrupt() -> None:
        # This can see the work half done only if the GIL is free meanwhile.
        if amounts[0] < 1 and amounts[-1] == 1 and not sent.is_set():
            sent.set()
            os.kill(os.getpid(), signal.SIGINT)

    try:
        with repeating(interrupt):
            ka_decay.decay_in_place(amounts, 1.0, 1.0)
    except KeyboardInterrupt:
        return bool(amounts[-1] == 1)
    return False


def test_another_thread_runs_during_a_call_and_ctrl_c_ends_it() -> None:
    # A shell's background job starts with the signal ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # On a busy machine, the other thread may come too late.
    assert any(is_cut_short() for _ in range(20))
    check(LONG)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_children_that_are_forked_during_a_call_work() -> None:
    kinds, times = samples(LONG)
    check(10)
    with repeating(lambda: ka_decay.decay(RATES, kinds, times)), multiprocessing.get_context("fork").Pool(3) as pool:
        pool.map_async(check, [1000, 1_000_000] * 3).get(timeout=120)


def test_a_tensor_decays_in_place() -> None:
    amounts = np.arange(6, dtype=np.float32).reshape(2, 3)
    ka_decay.decay_in_place(amounts, np.log(2), 1.0)
    np.testing.assert_allclose(amounts, [[0, 0.5, 1], [1.5, 2, 2.5]], rtol=1e-6)
    # An axis of one element has any stride.
    ka_decay.decay_in_place(amounts[1][None], np.log(2), 1.0)
    np.testing.assert_allclose(amounts[1], [0.75, 1, 1.25], rtol=1e-6)
    with pytest.raises(ValueError, match="host's memory"):
        ka_decay.decay_in_place(SimpleNamespace(__dlpack_device__=lambda: (2, 0)), 1.0, 1.0)
    with pytest.raises(ValueError, match="contiguous"):
        ka_decay.decay_in_place(amounts.T, 1.0, 1.0)
    amounts.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        ka_decay.decay_in_place(amounts, 1.0, 1.0)
