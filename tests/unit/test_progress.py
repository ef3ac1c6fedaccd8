import pytest

from tensorsmith.build import progress
from tensorsmith.build.forecast import Forecast, roughly


def test_cached_actions_at_the_start_do_not_shorten_the_estimate():
    forecast = Forecast()
    assert forecast.seconds_left(0, 0, 500) is None
    assert forecast.seconds_left(15, 9000, 30_000) is None
    for now in range(30, 601, 15):
        left = forecast.seconds_left(now, 9000 + now, 30_000)
    assert left == 30_000 - 9600


def test_there_is_no_estimate_while_nothing_finishes_or_after_a_new_start():
    forecast = Forecast()
    assert [forecast.seconds_left(now, 5, 9) for now in (0, 200, 400)] == [None] * 3
    assert forecast.seconds_left(500, 6, 9) == 1500
    assert forecast.seconds_left(510, 1, 9) is None


@pytest.mark.parametrize(
    ("minutes", "text"), [(0.1, "1 min"), (59.4, "59 min"), (59.9, "1 h"), (374, "6 h 10 min")]
)
def test_a_time_is_rounded(minutes, text):
    assert roughly(minutes * 60) == f"about {text}"


def test_bazels_progress_is_shown_with_its_step(monkeypatch):
    shown, now = [], 0
    monkeypatch.setattr(progress.BuildProgress, "seconds", property(lambda _: now))
    build = progress.BuildProgress(lambda text, _: shown.append(text))
    build.read("==> building with Bazel\n")
    build.read("[1,000 / 20,000] Compiling a.cc; 3s local ... (8 actions running)\n")
    now = 1000
    build.read("[2,000 / 20,000] Compiling b.cc; 9s local ... (8 actions running)\n")
    assert shown[1:] == [
        "building with Bazel (1,000 of 20,000 actions)",
        "building with Bazel (2,000 of 20,000 actions, about 5 h left)",
    ]
    assert build.phase == "building with Bazel"
