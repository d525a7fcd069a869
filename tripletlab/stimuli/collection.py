"""`Stimuli`, an ordered set of labelled stimuli with their parameters."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from PIL import Image, ImageColor

from tripletlab.errors import InputError
from tripletlab.stimuli.kinds import Colour, Luminance, Picture, Sound, Stimulus, Word

Parameters: TypeAlias = pd.DataFrame | Mapping[str, Any] | None


class Stimuli:
    """Stimuli in a fixed order; a stimulus's index is its place in that order.

    Parameters
    ----------
    items
        The stimuli. `load_stimuli` and the ``from_`` methods make them for you.
    parameters
        A table or a dict of columns, with one value for each stimulus. The report plots the scale
        against the numeric columns and groups the stimuli by the column ``class``.

    Examples
    --------
    >>> import tripletlab as tl
    >>> animals = tl.Stimuli.from_words(["ant", "cat", "cow"], {"kg": [1e-5, 4, 700]})
    >>> animals.labels
    ('ant', 'cat', 'cow')
    """

    def __init__(self, items: Iterable[Stimulus], parameters: Parameters = None) -> None:
        self.items = tuple(items)
        self.labels = tuple(item.label for item in self.items)
        repeated = [label for label, count in Counter(self.labels).items() if count > 1]
        if repeated:
            raise InputError(f"Two stimuli are labelled {repeated[0]!r}. Give each its own label.")
        if any(not label.strip() for label in self.labels):
            raise InputError("A stimulus has an empty label. Remove it or give it a label.")
        self._indices = {label: index for index, label in enumerate(self.labels)}
        columns = {} if parameters is None else {str(k): list(v) for k, v in parameters.items()}
        for name, values in columns.items():
            if len(values) != len(self):
                raise InputError(
                    f"The parameter {name!r} has {len(values)} values for {len(self)} stimuli. "
                    "Give one value per stimulus."
                )
        self.parameters = pd.DataFrame(columns, index=range(len(self)))

    def __len__(self) -> int:
        return len(self.items)

    def __iter__(self) -> Iterator[Stimulus]:
        return iter(self.items)

    def __getitem__(self, index: int) -> Stimulus:
        return self.items[index]

    def index(self, label: str) -> int:
        if label not in self._indices:
            raise InputError(f"No stimulus is labelled {label!r}. The labels are those of {self}.")
        return self._indices[label]

    def __add__(self, other: "Stimuli") -> "Stimuli":
        return Stimuli(self.items + other.items, pd.concat([self.parameters, other.parameters]))

    def __repr__(self) -> str:
        more = ", ..." if len(self) > 5 else ""
        return f"<{len(self)} stimuli: {', '.join(self.labels[:5])}{more}>"

    @classmethod
    def from_words(cls, words: Iterable[str], parameters: Parameters = None) -> "Stimuli":
        """Words or short phrases, in any script.

        Parameters
        ----------
        words
            Each is its own label.
        parameters
            A table or a dict of columns, with one value for each stimulus.
        """
        if isinstance(words, str):
            raise InputError(f"Give a list of words, such as ['cat', 'dog'], not {words!r}.")
        return cls((Word(str(word)) for word in words), parameters)

    @classmethod
    def from_colours(
        cls, colours: Iterable[str] | Mapping[str, str], parameters: Parameters = None
    ) -> "Stimuli":
        """Patches of colour.

        Parameters
        ----------
        colours
            CSS colours (``"#ff8800"``, ``"teal"``), or a dict of label to colour.
        parameters
            A table or a dict of columns, with one value for each stimulus.
        """
        named = colours.items() if isinstance(colours, Mapping) else [(c, c) for c in colours]
        return cls((colour_patch(label, colour) for label, colour in named), parameters)

    @classmethod
    def from_arrays(
        cls, arrays: Mapping[str, np.ndarray], parameters: Parameters = None
    ) -> "Stimuli":
        """Images.

        Parameters
        ----------
        arrays
            By label. ``uint8`` arrays are shown as they are, floats are luminance.
        parameters
            A table or a dict of columns, with one value for each stimulus.
        """
        return cls((array_image(label, array) for label, array in arrays.items()), parameters)

    @classmethod
    def from_sounds(
        cls, waves: Mapping[str, np.ndarray], rate: int = 48_000, parameters: Parameters = None
    ) -> "Stimuli":
        """Sounds.

        Parameters
        ----------
        waves
            By label, as samples from -1 to 1: (samples,) or (samples, channels).
        rate
            Samples a second.
        parameters
            A table or a dict of columns, with one value for each stimulus.
        """
        return cls((wave_sound(label, wave, rate) for label, wave in waves.items()), parameters)


def colour_patch(label: str, colour: str | Sequence[int]) -> Colour:
    css = colour if isinstance(colour, str) else f"rgb({', '.join(map(str, colour))})"
    try:
        red, green, blue = ImageColor.getrgb(css)[:3]
        bytes((red, green, blue))
    except ValueError:
        raise InputError(
            f"{colour!r} is not a colour. Write it like '#ff8800', 'teal' or (255, 136, 0)."
        ) from None
    return Colour(label if isinstance(label, str) else css, (red, green, blue))


def array_image(label: str, array: np.ndarray) -> Picture | Luminance:
    array = np.asarray(array)
    channels = (3, 4) if array.dtype == np.uint8 else (3,)
    if not array.size or not (array.ndim == 2 or (array.ndim == 3 and array.shape[2] in channels)):
        raise InputError(
            f"The array {label!r} has shape {array.shape}. "
            "Give (rows, columns) for grey or (rows, columns, 3) for colour."
        )
    if array.dtype == np.uint8:
        return Picture(str(label), Image.fromarray(array))
    if array.dtype.kind != "f" or not np.all((array >= 0) & (array <= 1)):
        raise InputError(
            f"The array {label!r} holds {array.dtype} values from {array.min()} to {array.max()}. "
            "Give floats from 0 to 1 for luminance, or uint8 for display values."
        )
    return Luminance(str(label), array.astype(np.float32))


def wave_sound(label: str, wave: np.ndarray, rate: int) -> Sound:
    samples = np.asarray(wave, dtype=np.float32)
    samples = samples[:, None] if samples.ndim == 1 else samples
    if samples.ndim != 2 or not samples.size or samples.shape[1] > 2:
        raise InputError(
            f"The sound {label!r} has shape {samples.shape}. Give (samples,) or (samples, 2)."
        )
    if not np.all(np.abs(samples) <= 1):
        raise InputError(f"The sound {label!r} would clip. Scale its samples to lie from -1 to 1.")
    return Sound(str(label), samples, rate)
