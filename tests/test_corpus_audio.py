import numpy as np
import pytest
import soundfile

from hearwood.engine.corpus.audio import read_audio
from hearwood.engine.errors import InputError


def tone(rate):
    return np.sin(2 * np.pi * 440 * np.arange(rate) / rate)


@pytest.mark.parametrize("rate", [8000, 16_000, 44_100])
def test_channels_are_mixed_and_resampled(tmp_path, rate):
    soundfile.write(tmp_path / "a.flac", np.outer(tone(rate), [0.2, 0.6]), rate)
    samples = read_audio(tmp_path / "a.flac", 16_000)
    assert samples.dtype == np.float32
    np.testing.assert_allclose(samples[500:-500], 0.4 * tone(16_000)[500:-500], atol=1e-3)


def test_loud_floats_are_scaled_not_clipped(tmp_path):
    soundfile.write(tmp_path / "a.wav", 30_000 * tone(8000), 8000, "FLOAT")
    np.testing.assert_allclose(read_audio(tmp_path / "a.wav", 8000), tone(8000), atol=1e-4)


def test_no_samples(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.zeros(0), 8000)
    assert read_audio(tmp_path / "a.wav", 16_000).shape == (0,)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("nan.wav", "not finite"),
        ("junk.wav", "cannot be decoded"),
        ("bare.raw", "without a header"),
        ("absent.wav", "No such file"),
    ],
)
def test_bad_files_are_named(tmp_path, name, cause):
    soundfile.write(tmp_path / "nan.wav", np.array([0, np.nan]), 8000, "FLOAT")
    (tmp_path / "junk.wav").write_text("not audio at all")
    (tmp_path / "bare.raw").write_bytes(bytes(100))
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        read_audio(tmp_path / name, 8000)
