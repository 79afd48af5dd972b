from benchmarks.validation import counters


def test_counters_measured_on_real_hadoop(shared):
    runs = [run for run in counters.measured_runs() if not counters.HARD.fullmatch(run["id"])]
    worst = {run["id"]: max(abs(x or 0) for x in counters.errors_of(run)) for run in runs}
    assert len(runs) > 20
    assert {name: error for name, error in worst.items() if error > 0.02} == {}
