"""The ops, one file for each family. What they export is `jtorch`'s top level."""

from jtorch._ops.arithmetic import *
from jtorch._ops.creation import *
from jtorch._ops.views import *
from jtorch._ops.random import *
from jtorch._ops.contractions import *
from jtorch._ops.gathering import *
from jtorch._ops.joining import *
from jtorch._ops.ordering import *
from jtorch._ops.products import *
from jtorch._ops.rearranging import *
from jtorch._ops.scattering import *
