from crash import check


def test_a_run_killed_at_random_moments_ends_with_the_same_predictions(tmp_path, capsys):
    check(tmp_path, kills=4, seed=0, neural=False)
    assert capsys.readouterr().out.count(" s into ") == 4
