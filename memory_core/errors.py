"""Errors whose text is written for the person using the app."""


class LabError(Exception):
    """Something failed, and the message says what and how to go on."""


class InputError(LabError):
    """A file, flag or setting is wrong, and the message names the place and the cause."""
