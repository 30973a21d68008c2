import pytest

from helpers import read_default_config
from slowmodes import SlowmodesError
from slowmodes.config.settings import validate_settings


def create_settings(**changes):
    return validate_settings(read_default_config() | changes, "mine.yaml")


@pytest.mark.parametrize("text", ["2 us", "2us", " 2 µs ", "2 μs", "2000 NS", "2e6 ps", "0.002 ms"])
def test_duration_formats(text):
    assert create_settings(md_length=text).md_length == 2e6


def test_strings_are_coerced_and_case_is_ignored():
    settings = create_settings(md="Paper ", device="CPU", beltway_lag="100", hidden=["8", "8"])
    assert (settings.md, settings.device, settings.beltway_lag, settings.hidden) == (
        "paper",
        "cpu",
        100,
        (8, 8),
    )


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"md_lenght": "1 ns"}, "md_lenght is not a setting. Did you mean md_length?"),
        ({"beltway_lag": -3}, "beltway_lag is -3"),
        ({"alanine_lag": "-20 ps"}, "greater than zero"),
        ({"alanine_lag": 20}, "a number and a unit"),
        ({"md_length": "1,5 ns"}, "a number and a unit"),
        ({"md": "water"}, "'implicit_archive', 'paper', 'fast', 'implicit' or 'mdshare'"),
        ({"md": "fast", "md_length": "5 ps"}, "not a whole multiple"),
        ({"md": "fast", "md_length": "1 ms"}, "the limit is 100,000,000"),
        ({"md_replicas": 4}, "add md=paper"),
        ({"md_copies": 4}, "add md=paper"),
        ({"md_time_limit": "9 min"}, "add md=paper"),
        ({"md": "fast", "md_copies": 10}, "such as 8 or 12"),
        ({"md": "fast", "md_copies": 2000}, "less than or equal to 1000"),
        ({"md": "implicit", "md_copies": 4}, "use md_replicas"),
        ({"md": "fast", "md_time_limit": "9 ps"}, "a number and a unit (s, "),
        ({"md": "fast", "md_time_limit": "1 h", "md_replicas": 2}, "md_replicas_per_gpu=2"),
        ({"mdshare_file": "angles.npy"}, "add md=mdshare"),
        ({"md": "mdshare", "mdshare_file": "absent.npy"}, "absent.npy, which does not exist"),
        ({"delta_r": float("nan")}, "delta_r"),
        ({"hidden": [0]}, "hidden.0 is 0"),
    ],
)
def test_an_invalid_setting_raises_one_line_that_names_the_file(changes, message):
    with pytest.raises(SlowmodesError) as error:
        create_settings(**changes)
    assert message in str(error.value)
    assert "mine.yaml" in str(error.value)
    assert "\n" not in str(error.value)


def test_copies_share_the_length_in_whole_frames():
    assert create_settings(md="fast", md_copies=200).frames_per_copy == 5000
    assert create_settings(md="fast", md_copies=108).frames_per_copy == 9260


def test_a_misspelt_key_inside_a_protocol():
    config = read_default_config()
    config["protocols"]["paper"]["water"]["cutof_nm"] = 1
    with pytest.raises(SlowmodesError, match="paper.water.cutof_nm .* Did you mean cutoff_nm"):
        validate_settings(config, "config.yaml")
