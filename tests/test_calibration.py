from tests.calibration import Rate, pools


def test_rows_too_short_to_fail_alone_fail_together():
    def pooled(share):
        rows = [Rate(f"Scenario {n}", "false alarms", 50, share, highest=0.075) for n in range(8)]
        assert all(row.plausible for row in rows)
        (pool,) = pools("family", rows)
        return pool.alarms > pool.most

    assert pooled(0.12) and not pooled(0.06)
