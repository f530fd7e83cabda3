from hydrofw import suggest


def test_a_suggestion_stays_short_among_many_or_long_names():
    assert suggest("?", ["a", "b"]) == "use one of: a, b"
    assert suggest("?", map(str, range(5000))).endswith(", 48, 49, …")
    assert suggest("?", ["x" * 6000]) == f"use one of: {'x' * 64}…"
