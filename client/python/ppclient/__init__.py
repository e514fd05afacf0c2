"""Run kernels, reductions and scans in the ppd daemon.

>>> import numpy, ppclient
>>> int(ppclient.connect().sum(numpy.arange(101)))
5050
"""

from ._array import Array
from ._call import Call, Entry, Job
from ._client import Client, Program, connect
from ._errors import CancelledError, CompileError, DisconnectedError, Error, FaultError

__all__ = [
    "Array",
    "Call",
    "CancelledError",
    "Client",
    "CompileError",
    "DisconnectedError",
    "Entry",
    "Error",
    "FaultError",
    "Job",
    "Program",
    "connect",
]
