"""The ops, one file for each family. What they export is `jtorch`'s top level."""

from jtorch._ops.arithmetic import *
from jtorch._ops.creation import *
from jtorch._ops.views import *
from jtorch._ops.random import *
