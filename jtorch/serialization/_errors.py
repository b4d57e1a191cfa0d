"""The error for files that are not what they claim to be."""

import pickle


class DamagedFileError(RuntimeError, pickle.UnpicklingError):
    """The file is not a checkpoint, or is not whole.

    PyTorch raises one base class or the other, depending on where it notices.
    """
