import threading
from functools import partial
from unittest.mock import Mock

import pytest

from slowwave.timeouts import in_time


def test_calls_that_hang_are_left_behind_and_not_repeated_until_they_return():
    back, again = threading.Event(), Mock(return_value="again")
    hanging = {f"hung {number}": back.wait for number in range(20)}
    try:
        assert in_time(hanging | {number: partial(str, number) for number in range(3)}, 1) == {0: "0", 1: "1", 2: "2"}
        assert (in_time({"hung 0": again}, 60), again.called) == ({}, False)
    finally:
        back.set()
    while not (answers := in_time({"hung 0": again}, 60)):
        pass
    assert answers == {"hung 0": "again"}


def test_an_error_in_a_call_reaches_the_caller():
    with pytest.raises(IndexError):
        in_time({"empty": [].pop}, 60)
