import subprocess

import imageio_ffmpeg
import numpy as np
import pytest
import soundfile
from PIL import Image

import tripletlab as tl


def save(folder, *names):
    for name in names:
        Image.new("RGB", (8, 6), (10, 20, 30)).save(folder / name)


def loaded(folder, image, name="a.png", **options):
    image.save(folder / name, **options)
    return np.asarray(tl.load_stimuli(folder)[0].image())


def test_folders_sort_naturally_and_ignore_stray_files(tmp_path):
    save(tmp_path, "s10.png", "S2.JPG", "s1.png", "s1.5.png", "s1.25.png")
    for stray in (".DS_Store", "._s1.png", "Thumbs.db", "desktop.ini", "README.txt"):
        (tmp_path / stray).write_bytes(b"\0")
    assert tl.load_stimuli(tmp_path).labels == ("s1", "s1.25", "s1.5", "S2", "s10")


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
def test_16_bit_images_are_scaled(tmp_path, name):
    image = Image.fromarray(np.array([[0, 128 * 257, 65535]], np.uint16))
    assert loaded(tmp_path, image, name)[0, :, 0].tolist() == [0, 128, 255]
    values = tl.load_stimuli(tmp_path, luminance=True)[0].values
    assert values[0] == pytest.approx([0, 128 / 255, 1])


def test_a_photograph_is_turned_upright(tmp_path):
    image, exif = Image.new("RGB", (40, 20)), Image.Exif()
    image.paste("white", (0, 0, 20, 20))
    exif[0x0112] = 6  # the stored left side is the top
    pixels = loaded(tmp_path, image, "a.jpg", exif=exif)
    assert pixels.shape == (40, 20, 4)
    assert pixels[5, 10, 0] > 240 > 15 > pixels[35, 10, 0]


def test_transparency_and_print_colours_are_kept(tmp_path):
    assert loaded(tmp_path, Image.new("LA", (2, 2), (9, 100)))[0, 0].tolist() == [9, 9, 9, 100]
    red = Image.new("CMYK", (2, 2), (0, 255, 255, 0))
    assert loaded(tmp_path, red, "0.tif")[0, 0].tolist() == [255, 0, 0, 255]


def test_sounds_arrays_and_videos(tmp_path):
    soundfile.write(tmp_path / "1.wav", np.full(100, 0.5), 8000)
    np.save(tmp_path / "2.npy", np.full((4, 4), 0.25))
    source = ["-f", "lavfi", "-i", "color=red:size=32x16:duration=1", "-movflags", "faststart"]
    subprocess.run([imageio_ffmpeg.get_ffmpeg_exe(), *source, tmp_path / "3.mp4"], check=True)
    sound, array, video = tl.load_stimuli(tmp_path)
    assert (sound.rate, sound.samples.mean(), array.values.mean()) == (8000, 0.5, 0.25)
    assert video.first_frame.getpixel((3, 3)) == pytest.approx((255, 0, 0, 255), abs=4)
    video.path.write_bytes(video.path.read_bytes()[:-100])
    with pytest.raises(tl.InputError, match=r"3\.mp4 cannot be read"):
        tl.load_stimuli(tmp_path)


@pytest.mark.parametrize("name", ["b.png", "b.wav", "b.npy", "b.heic"])
def test_a_broken_or_unknown_file_is_named(tmp_path, name):
    save(tmp_path, "a.png")
    (tmp_path / name).write_bytes((tmp_path / "a.png").read_bytes()[:45])
    with pytest.raises(tl.InputError, match=name):
        tl.load_stimuli(tmp_path)


@pytest.mark.parametrize(
    "text",
    [
        "file,label,gloss,class\nsub/b.png,007,0.5,1\nsub/a.png,NA,1.25,2\n",
        "My stimuli\n\nFile;LABEL;gloss;Class\nsub\\b.png;007;0,5;1\n;;;\nsub\\a.png;NA;1,25;2\n",
    ],
)
def test_a_manifest_gives_order_labels_and_parameters(tmp_path, text):
    (tmp_path / "sub").mkdir()
    save(tmp_path / "sub", "a.png", "b.png")
    (tmp_path / "manifest.csv").write_text(text)
    stimuli = tl.load_stimuli(tmp_path)
    assert stimuli.labels == ("007", "NA")
    assert stimuli.parameters.to_dict("list") == {"gloss": [0.5, 1.25], "class": ["1", "2"]}
    (tmp_path / "sub/a.png").unlink()
    with pytest.raises(tl.InputError, match=r"a\.png is missing"):
        tl.load_stimuli(tmp_path)


def test_manifests_of_words_and_colours(tmp_path):
    (tmp_path / "w.csv").write_text("word\n猫\nكلب\nNA\n", encoding="utf-8")
    (tmp_path / "c.csv").write_text("label,color\nwarm,#ff8800\ncool,teal\n")
    assert tl.load_stimuli(tmp_path / "w.csv").labels == ("猫", "كلب", "NA")
    assert [c.rgb for c in tl.load_stimuli(tmp_path / "c.csv")] == [(255, 136, 0), (0, 128, 128)]


def test_a_slip_in_a_numeric_parameter_is_named(tmp_path):
    (tmp_path / "w.csv").write_text("word,size\nant,1\ncat,about 30\ndog,60\n")
    with pytest.raises(tl.InputError, match="row 3, column 'size'"):
        tl.load_stimuli(tmp_path / "w.csv")
