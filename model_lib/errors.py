"""Errors whose message is meant for the user: one line with the place, the cause and the fix."""


class UserError(Exception):
    """Something that the user can put right. Commands print it without a traceback."""


class DamagedModelError(UserError):
    """A stored model cannot be read. One that a run stored is simply trained again."""
