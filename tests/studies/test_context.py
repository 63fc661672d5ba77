from fsframe.studies.context import with_time_left


def test_a_long_series_says_how_long_it_has_left(monkeypatch):
    clock, remarks = [0.0], []
    monkeypatch.setattr("fsframe.studies.context.time.monotonic", lambda: clock[0])
    for _, remark in with_time_left(range(4)):
        remarks.append(remark)
        clock[0] += 40
    assert remarks == ["", " (about 2 min to go)", " (about 1 min to go)", ""]
