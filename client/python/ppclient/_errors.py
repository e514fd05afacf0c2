"""The codes of pperror.h, as exceptions."""

PENDING = -11


class Error(Exception):
    """A failure in libppclient or the daemon. `code` is its number in pperror.h."""

    def __init__(self, message: str, code: int) -> None:
        super().__init__(message, code)
        self.message, self.code = message, code

    def __str__(self) -> str:
        return self.message


class CompileError(Error):
    """The program is wrong. The message has the file, the line and a caret."""


class FaultError(Error):
    """A kernel indexed out of range, divided by zero or failed an assertion."""


class CancelledError(Error):
    """The job was cancelled."""


class DisconnectedError(Error, ConnectionError):
    """There is no daemon, it went away, or the connection is closed or is a parent process's."""


DISCONNECTED = -13
CLASSES: dict[int, type[Error]] = {
    -2: CompileError,
    -3: FaultError,
    -9: CancelledError,
    DISCONNECTED: DisconnectedError,
}
